"""Write what tests/release holds a release to. In the release's checkout, with the `train` extra:

PYTHONPATH=tests python scripts/freeze_release.py tests/fixtures/release_N
"""

import ast
import inspect
import json
import os
import pkgutil
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import asdict
from importlib import import_module
from logging import Logger
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, TypeVar
from unittest.mock import patch
from zipfile import ZipFile

from inspect_ai.model import get_model
from pydantic import BaseModel

import sage_bench
from sage_bench.analysis.experiment import load_experiment
from sage_bench.analysis.report import write_report
from sage_bench.analysis.runner import run_all
from sage_bench.analysis.runs import task_function
from sage_bench.datasets.export import export
from sage_bench.datasets.load import challenges_of, load_corpus
from sage_bench.training.recipe import load_config
from sage_bench.training.run import train
from support.models import answering, in_turn, results, run, saying, scores
from support.release_names import Names, fields_of, interface, parameters_of, write_groups
from support.workshop import write_model, write_source

EXPERIMENT = """\
defaults: {source: export, split: dev}
runs:
  - {task: timing, method: majority}
  - {task: tool_selection, method: bm25, candidates: 8, top_k: 2}
  - {task: planning, method: greedy}
"""
RECIPE = """\
model: base
output_dir: checkpoint
sources: [export]
challenges: [timing]
rank: 8
learning_rate: 5e-3
max_steps: 60
"""
LESSON = "A request that ends in fetch needs a tool, and one that ends in recall does not."


def modules() -> dict[str, Names]:
    inner = [each.name for each in pkgutil.walk_packages(sage_bench.__path__, "sage_bench.")]
    paths = [path for path in ("sage_bench", *inner) if not path.endswith("__main__")]
    return {path: dict(public_names(import_module(path))) for path in paths}


def public_names(module: ModuleType) -> Iterator[tuple[str, list[str] | None]]:
    for name in {*defined_in(module), *getattr(module, "__all__", ())}:
        thing = getattr(module, name)
        if (name.startswith("_") and name != "__version__") or isinstance(thing, Logger | TypeVar):
            continue
        if not inspect.isclass(thing) or not thing.__module__.startswith("sage_bench"):
            yield name, parameters_of(thing) if inspect.isfunction(thing) else None
            continue
        # What a class inherits from a library changes with that library.
        own = {
            key for base in thing.__mro__ if base.__module__.startswith("sage_bench") for key in vars(base)
        }
        is_model = issubclass(thing, BaseModel)
        yield name, parameters_of(thing) if is_model or own & {"__init__", "__new__"} else None
        for member in own - set(dir(BaseModel)) - fields_of(thing) if is_model else own | fields_of(thing):
            if not member.startswith("_"):
                value = getattr(thing, member, None)
                is_method = inspect.isroutine(value) and member not in fields_of(thing)
                yield f"{name}.{member}", parameters_of(value) if is_method else None


def defined_in(module: ModuleType) -> Iterator[str]:
    for node in ast.parse(Path(inspect.getfile(module)).read_bytes()).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from (
                    n.id for n in ast.walk(target) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
                )


def freeze_docs(out: Path) -> None:
    """Code is kept as .txt, out of reach of formatters and of renamings across the repository."""
    shutil.copytree("examples", out / "examples", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    for script in Path("examples").glob("*.py"):
        shutil.copy(script, out / f"{script.name}.txt")
    for page in (Path("README.md"), *Path("docs").rglob("*.md")):
        blocks = re.findall(r"^```(python|yaml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
        for number, (language, text) in enumerate(blocks, 1):
            suffix = "py.txt" if language == "python" else "yaml"
            (out / f"{page.stem}_{number}.{suffix}").write_text(text, encoding="utf-8")


def write(path: str | Path, *rows: Any) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def freeze_export(scratch: Path) -> None:
    source = str(write_source(scratch / "workshop"))
    export([load_corpus(each, source) for each in challenges_of(source)], Path("export"), "A toy source.\n")
    described = {}
    for corpus in (load_corpus(each, "export") for each in challenges_of("export")):
        gold = {record.sample_id: record.gold_tools for record in corpus.records}
        described[corpus.challenge] = {"version": corpus.fingerprint, "gold": gold}
    write("expected/export.json", described)


def invent_benchmarks(folder: Path) -> None:
    """Three entries of our own in each layout, of which `kiln_open(number=1)` answers one."""
    schema = {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]}
    functions = [{"name": "kiln_open", "description": "Open a kiln.", "parameters": schema}]
    asked = {number: f"Open kiln {number}." for number in range(3)}
    bfcl = folder / "berkeley-function-call-leaderboard/bfcl_eval/data/BFCL_v4_simple_python.json"
    ace = folder / "data_all/data_en/data_normal_atom_number.json"
    write(
        bfcl,
        *(
            {"id": f"kiln_{n}", "question": [[{"role": "user", "content": text}]], "function": functions}
            for n, text in asked.items()
        ),
    )
    write(ace, *({"id": f"kiln_{n}", "question": text, "function": functions} for n, text in asked.items()))
    write(
        bfcl.parent / "possible_answer" / bfcl.name,
        *({"id": f"kiln_{n}", "ground_truth": [{"kiln_open": {"number": [n]}}]} for n in asked),
    )
    write(
        ace.parent / "possible_answer" / ace.name,
        *({"id": f"kiln_{n}", "ground_truth": {"kiln_open": {"number": n}}} for n in asked),
    )


def freeze_logs(scratch: Path) -> None:
    def log(task: str, model: Any, limit: int = 4, **args: Any) -> None:
        run(task_function(task)(**args), model, limit=limit, log_dir="evals")

    own: dict[str, Any] = {"source": "export", "split": "dev"}
    log("timing", saying("true"), **own)
    log("tool_selection", saying('["kiln_heat", "kiln_open"]'), method="llm", top_k=2, **own)
    log("planning", saying('["kiln_open", "kiln_heat"]'), **own)
    log("agent", in_turn([("search_tools", {"query": "open the kiln"})], "No tool is needed."), 6, **own)
    log("wildtool", saying("No tool is needed."))
    invent_benchmarks(scratch)
    for name, category in (("bfcl", "simple_python"), ("acebench", "normal_atom_number")):
        with patch(f"sage_bench.datasets.external.{name}.source_folder", return_value=scratch):
            log(name, saying("[kiln_open(number=1)]"), category=category, mode="prompt")
    Path("experiment.yaml").write_text(EXPERIMENT)
    # As if it had been stopped before its last run.
    run_all(load_experiment("experiment.yaml")[:-1], "study", limit=4)
    Path("study/.lock").unlink(missing_ok=True)
    for folder in ("evals", "study"):
        write_report(folder, scratch / folder)
        shutil.copy(scratch / folder / "results.csv", f"expected/{folder}.csv")


def freeze_library() -> None:
    def reply(prompt: str) -> Any:
        return {"action": "add"} if "New lesson:" in prompt else LESSON if "right answer:" in prompt else True

    wrapper = {"name": "experience", "library": "lessons.json", "attempts": 2}
    log = run(
        task_function("timing")(source="export", split="dev", wrapper=wrapper), answering(reply), limit=1
    )
    (score,) = scores(log).values()
    write("expected/library.json", next(note for note in score.metadata["notes"] if "library:" in note))


def freeze_checkpoint() -> None:
    write_model(Path("base"))
    Path("recipe.yaml").write_text(RECIPE)
    train(load_config("recipe.yaml"))
    Path("checkpoint/README.md").unlink(missing_ok=True)
    model = get_model("hf/stored", model_path="checkpoint", dtype="float32", memoize=False)
    log = run(task_function("timing")(source="export", split="dev"), model, max_connections=6, max_tokens=4)
    write(
        "expected/checkpoint.json",
        {"task_version": log.eval.task_version, "accuracy": results(log)["accuracy"]},
    )


def freeze_settings(docs: Path) -> None:
    files = {path.name: path for path in (*Path().glob("*.yaml"), *docs.glob("*.yaml"))}
    files["checkpoint/recipe.yaml"] = Path("checkpoint/recipe.yaml")
    experiments = {name: path for name, path in files.items() if "\nruns:" in path.read_text()}
    recipes = {name: path for name, path in files.items() if name not in experiments}
    write(
        "expected/experiments.json",
        {name: list(map(asdict, load_experiment(str(path)))) for name, path in experiments.items()},
    )
    write("expected/recipes.json", {name: load_config(path).resolved() for name, path in recipes.items()})


def remove_machine_paths(*roots: Path) -> None:
    for path in filter(Path.is_file, Path().rglob("*")):
        if path.suffix == ".eval":
            with ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        else:
            content = re.sub(b"(file://)?" + re.escape(os.getcwdb()) + b"/", b"", path.read_bytes())
            path.write_bytes(content)
        if found := [root for root in roots if bytes(root) + b"/" in content]:
            sys.exit(f"{path} names {found[0]}.")


def main(out: Path) -> None:
    out.mkdir(parents=True)
    (out / ".gitattributes").write_text("* -text\n")
    write_groups(out / "interface.txt", interface())
    write_groups(out / "modules.txt", modules())
    freeze_docs(out / "docs")
    roots = (Path.cwd(), Path.home(), Path(sys.prefix))
    # Outside the checkout, a log records no commit and no remote.
    with TemporaryDirectory() as stored, TemporaryDirectory() as scratch, chdir(stored):
        os.environ.update(
            INSPECT_DISPLAY="none", INSPECT_LOG_DIR=f"{scratch}/unused", SAGE_BENCH_CACHE=scratch
        )
        freeze_export(Path(scratch))
        freeze_logs(Path(scratch))
        freeze_library()
        freeze_checkpoint()
        freeze_settings(out / "docs")
        remove_machine_paths(*roots, Path(stored).parent)
        shutil.copytree(stored, out / "stored")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
