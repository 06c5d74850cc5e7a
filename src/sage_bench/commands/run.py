"""`sage-bench run`. The analysis is imported where it is used, to keep `--help` quick."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sage_bench.commands.report import recall_option
from sage_bench.commands.train import starting_model, study_runs
from sage_bench.errors import UserError

_FOLDER = click.Path(file_okay=False, path_type=Path)
_POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("experiment", default="baselines")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--model", "models", multiple=True, metavar="M", help="An Inspect model. Repeat for several.")
@click.option("-M", "model_args", multiple=True, metavar="KEY=VALUE", help="An argument of every model.")
@click.option("--log-dir", type=_FOLDER, help="Default: logs/EXPERIMENT.")
@click.option("--out", type=_FOLDER, help="Where the report goes. Default: LOG_DIR/report.")
@click.option("--limit", type=_POSITIVE, help="The most samples of each run.")
@recall_option
@click.option("--dry-run", is_flag=True, help="List the runs, their samples and a bound on model calls.")
@click.option("--model-base-url", metavar="URL", help="The address of the models' server.")
@click.option("--max-tokens", type=_POSITIVE, help="The longest reply.")
@click.option("--temperature", type=float, help="Default: greedy, where the provider allows it.")
@click.option("--reasoning-effort", metavar="LEVEL", help="For models that reason.")
@click.option("--max-connections", type=_POSITIVE, help="Requests to a model at once.")
@click.option("--max-retries", type=click.IntRange(min=0), help="Of one request. Default: 5.")
@click.option("--timeout", type=_POSITIVE, help="Seconds for one request, with its retries.")
def run(
    experiment: str,
    overrides: tuple[str, ...],
    models: tuple[str, ...],
    model_args: tuple[str, ...],
    log_dir: Path | None,
    out: Path | None,
    limit: int | None,
    recall: float,
    dry_run: bool,
    model_base_url: str | None,
    **generation: Any,
) -> None:
    """Run an experiment and write its report. The same command resumes it.

    EXPERIMENT is a YAML file, or one of baselines (the default), main, cross_benchmark, scaling, ablation,
    models, robustness, ladder and diagnose. The studies training_ablation, coreset and continual train
    their models first. KEY=VALUE changes a setting, such as seed=7 or split=wild. For your own
    tools, give catalog=tools.jsonl source=requests.csv.
    """
    from sage_bench.analysis.reporting.report import write_report
    from sage_bench.analysis.running.execution import run_plan
    from sage_bench.analysis.running.experiment import load_experiment, model_spec
    from sage_bench.analysis.running.narrowing import narrowed
    from sage_bench.analysis.running.preflight import plan_runs
    from sage_bench.analysis.running.studies import study_names
    from sage_bench.analysis.terminal import show_plan, show_report
    from sage_bench.training.recipe import parse_overrides

    if "=" in experiment and not Path(experiment).is_file():
        experiment, overrides = "baselines", (experiment, *overrides)
    args = model_arguments(model_args, model_base_url)
    config = {name: value for name, value in generation.items() if value is not None}
    named = [model_spec(name.strip()) for given in models for name in given.split(",")]
    log_dir = log_dir or Path("logs", Path(experiment).stem)
    if experiment in study_names():
        settings = [*starting_model(models, args.pop("model_path", None)), *overrides]
        runs = study_runs(experiment, settings, log_dir, limit, dry_run)
        if dry_run:
            return None
    else:
        changes = parse_overrides(overrides)
        runs, left_out = narrowed(load_experiment(experiment, named, changes), changes)
        for line in left_out:
            click.echo(line, err=True)
    for number, each in enumerate(runs):
        if own := each.model:
            model = model_spec(own.name, own.label, {**own.args, **args}, {**own.config, **config})
            runs[number] = replace(each, model=model)
    plan = plan_runs(runs, limit)
    if dry_run:
        return show_plan(plan)
    if not plan.jobs and not plan.unavailable:
        raise UserError(plan.encoder_fault or f"Every run of {experiment} needs a model. Give --model.")
    outcomes = run_plan(plan, log_dir)
    if any(outcome.log for outcome in outcomes):
        show_report(write_report(log_dir, out or log_dir / "report", recall))
    if plan.skipped:
        click.echo(f"Skipped {len(plan.skipped)} runs that need --model.", err=True)
    if plan.without_encoder:
        click.echo(f"Skipped {len(plan.without_encoder)} runs. {plan.encoder_fault}", err=True)
    if failed := [outcome.run for outcome in outcomes if outcome.fault]:
        listing = "".join(f"\n  {each}" for each in failed)
        raise UserError(
            f"{len(failed)} of {len(outcomes)} runs failed. The same command retries them.{listing}"
        )


def model_arguments(given: tuple[str, ...], base_url: str | None) -> dict[str, Any]:
    """From `-M` and `--model-base-url`."""
    return dict(map(_model_argument, given)) | ({"base_url": base_url} if base_url else {})


def _model_argument(given: str) -> tuple[str, Any]:
    from sage_bench.datasets.readers.formats.yaml_text import yaml_rows

    name, equals, value = given.partition("=")
    if not name or not equals:
        raise UserError(f"-M takes KEY=VALUE, not {given!r}.")
    try:
        read = next((row.value for row in yaml_rows(Path(name), value, settings=True)), None)
    except UserError:
        return name, value
    return name, value if name in ("model_path", "api_key") else read
