"""Whether the files are the published ones, and whether the answers in them can be run."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from sage_bench.datasets.audit.findings import Finding, judged, none_of, skipped
from sage_bench.datasets.audit.manifest import MANIFEST_FILE, DataManifest, checksums
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Record, reference
from sage_bench.datasets.schemas.arguments import argument_error, has_trusted_schema
from sage_bench.datasets.worlds.gold_calls import definition, execute_gold, gold_steps
from sage_bench.datasets.worlds.links import gives, takes


def manifest_findings(folder: Path, required: bool) -> Iterator[Finding]:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        yield judged("checksums", False, f"no {path.name}") if required else skipped("checksums", path.name)
        return
    try:
        manifest = DataManifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        yield judged("checksums", False, f"{path} must be JSON with `version`, `canary` and `sha256`")
        return
    actual = checksums(folder)
    names = sorted(actual.keys() | manifest.sha256.keys())
    changed = [
        f"{name} differs from {path.name}" for name in names if actual.get(name) != manifest.sha256.get(name)
    ]
    yield none_of("checksums", changed, len(names), f"files of version {manifest.version}")
    bare = [name for name in actual if manifest.canary.encode() not in (folder / name).read_bytes()]
    yield none_of("missing canary", bare, len(actual), "files")


def invalid_examples(catalog: Catalog) -> Finding:
    calls = [(tool, each) for tool in catalog if has_trusted_schema(tool) for each in tool.invoke_examples]
    faults = [
        f"{tool.tool_id}: {error}" for tool, each in calls if (error := argument_error(tool, each.arguments))
    ]
    return none_of("invalid example calls", faults, len(calls), "example calls")


def failing_gold(corpus: Corpus) -> Finding:
    runs = {record.sample_id: execute_gold(record, corpus.catalog) for record in corpus.records}
    faults = [
        f"{sample_id}: {refusals[0]}"
        for sample_id, outcomes in runs.items()
        if (refusals := [outcome.refusal for outcome in outcomes if outcome.refusal])
    ]
    total = sum(map(bool, runs.values()))
    return none_of(f"{corpus.challenge} gold that does not execute", faults, total, "answers with arguments")


def untyped_dependencies(corpus: Corpus) -> Finding:
    """A reference must name an output of a fitting type; a bare dependency needs some output that fits."""
    verdicts = [verdict for record in corpus.records for verdict in _dependencies(record, corpus.catalog)]
    faults = [where for where, fits in verdicts if not fits]
    return none_of(
        "dependencies against the types", faults, len(verdicts), "dependencies on declared outputs"
    )


def _dependencies(record: Record, catalog: Catalog) -> Iterator[tuple[str, bool]]:
    steps = gold_steps(record)
    tools = {step.step_id: definition(record, catalog, step.tool_id) for step in steps}
    for step in steps:
        tool = tools[step.step_id]
        wanted = dict(takes(tool))
        used = {name: found for name, value in (step.arguments or {}).items() if (found := reference(value))}
        for name, (source, output) in used.items():
            if given := dict(gives(tools[source])):
                fits = output in given and _fits(given[output], wanted.get(name))
                yield f"{record.sample_id}: step {source} has no {output} that fits {name}", fits
        for source in sorted(set(step.depends_on) - {source for source, _ in used.values()}):
            if tools[source].outputs:
                fits = bool(gives(tools[source]) & takes(tool))
                yield f"{record.sample_id}: step {step.step_id} takes nothing from step {source}", fits


def _fits(given: str, wanted: str | None) -> bool:
    return given == wanted or "any" in (given, wanted) or (given, wanted) == ("integer", "number")
