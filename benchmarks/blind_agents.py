"""What an agent gains by reading everything, unable to choose: `python benchmarks/blind_agents.py`.

Each policy searches once, with the request. It is handed the gold's arguments for a gold tool, and valid
ones for any other, so its score is an upper bound. Samples that need no tool, and plans, are left out.
"""

from collections.abc import Callable, Sequence

from measuring import print_header, print_row

from sage_bench.datasets.agent_requests import challenge_of, load_mixed
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.records import Record, search_query
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.episode import Episode
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.datasets.worlds.simulator import Simulator
from sage_bench.scorers.conduct.episodes import judge_episode
from sage_bench.solvers import retriever

SPLITS = ("test", "extra")
SHOWN = (5, 10)

POLICIES: dict[str, Callable[[Sequence[Tool]], Sequence[Tool]]] = {
    "The first hit": lambda hits: hits[:1],
    "Every read shown": lambda hits: [tool for tool in hits if tool.effect == "read"],
    "The first hit, and every read shown": lambda hits: [
        *hits[:1],
        *(t for t in hits[1:] if t.effect == "read"),
    ],
}


def succeeds(record: Record, catalog: Catalog, tools: Sequence[Tool]) -> bool:
    gold = {tool_id: step.arguments for step in gold_steps(record) for tool_id in step.need}
    calls = [(tool, gold.get(tool.tool_id, tool.invoke_examples[0].arguments) or {}) for tool in tools]
    simulator = Simulator(catalog, str([arguments for _, arguments in calls]))
    outcomes = [simulator.call(tool, arguments) for tool, arguments in calls]
    return judge_episode(Episode(searches=1, outcomes=outcomes, reply="Done."), record, catalog).cause is None


def main() -> None:
    corpus = load_mixed("sage")
    catalog, index = corpus.catalog, retriever("bm25", corpus.catalog)
    records = [r for r in corpus.records if r.split in SPLITS and r.needs and challenge_of(r) != "planning"]
    found = [
        [catalog[hit.tool_id] for hit in index.search(search_query(r.instruction, r.history), max(SHOWN))]
        for r in records
    ]
    print_header([f"Policy, on {len(records)} samples", *(f"`success`, {k} shown" for k in SHOWN)])
    for name, policy in POLICIES.items():
        wins = [
            sum(succeeds(r, catalog, policy(hits[:k])) for r, hits in zip(records, found, strict=True))
            for k in SHOWN
        ]
        print_row(name, *(f"{count / len(records):.1%}" for count in wins))


if __name__ == "__main__":
    main()
