"""Fits the weights that `graph` starts from, or shows what each part of its model adds.

Run as `python benchmarks/graph_weights.py write`, or with `ablate [--dev]`.
"""

import argparse
import json
from collections.abc import Sequence
from statistics import fmean

from measuring import print_header, print_row

from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.scorers.planning import plan_metrics
from sage_bench.solvers.planning.graph.fit import GoldPlan
from sage_bench.solvers.planning.graph.method import WEIGHTS_FILE, GraphReader, GraphWeights
from sage_bench.solvers.posing import Bench

PULL_TO_ZERO = 0.7
# No bundled plan is this short, which says nothing of anyone else's.
SHORT_PLANS = ("size: one step", "size: two steps")
LEFT_OUT = {
    "everything": (),
    "without types": ("types",),
    "without coverage": ("coverage",),
    "without values and memory": ("values", "memory"),
    "match and wording alone": ("types", "coverage", "values", "memory"),
}


def from_nothing(lessons: Sequence[GoldPlan], left_out: tuple[str, ...] = ()) -> GraphWeights:
    first = lessons[0]
    features = (first.choice.features(first.gold[None]), first.order)
    zeros = ({name: 0.0 for name in names if not name.startswith(left_out)} for names in features)
    return GraphWeights(*zeros).refitted(lessons, PULL_TO_ZERO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "ablate"])
    parser.add_argument("--dev", action="store_true", help="test on dev, not on test and extra")
    arguments = parser.parse_args()
    corpus = load_corpus("planning")
    train = select_split(corpus, "train")
    pose = Bench(corpus, train).pose
    reader = GraphReader(corpus.catalog, train)
    lessons = [reader.lesson(pose(record), record) for record in train]
    if arguments.action == "write":
        fitted = from_nothing(lessons, SHORT_PLANS)
        weights = {"steps": {**fitted.steps, **dict.fromkeys(SHORT_PLANS, 0.0)}, "order": fitted.order}
        rounded = {part: {name: round(w, 3) for name, w in each.items()} for part, each in weights.items()}
        WEIGHTS_FILE.write_text(json.dumps(rounded, indent=2, sort_keys=True) + "\n", encoding="utf-8")
        return
    test = select_split(corpus, "dev" if arguments.dev else ["test", "extra"])
    readings = [reader.read(pose(record)) for record in test]
    print_header(["Model", "`plan_success`", "Right tools, in any order", "`tool_f1`"])
    for name, left_out in LEFT_OUT.items():
        fitted = from_nothing(lessons, left_out)
        scores = [
            plan_metrics(reading.plan(fitted), record.ground_truth.plan_steps)
            for reading, record in zip(readings, test, strict=True)
        ]
        columns = zip(*((s["plan_success"], s["tool_f1"] == 1, s["tool_f1"]) for s in scores), strict=True)
        print_row(name, *(f"{fmean(column):.3f}" for column in columns))


if __name__ == "__main__":
    main()
