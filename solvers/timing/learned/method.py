"""A calibrated classifier, trained on the run's train split or on other sources'."""

from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar

from pydantic import BeforeValidator

from sage_bench.datasets.bundled import BUNDLED
from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.datasets.records import Record, TimingRecord
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.solvers.method import Method, Setup, Solve
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.timing.rule import Decision
from sage_bench.solvers.trace import trace

Example = tuple[Problem, TimingRecord]


def examples_of(records: Sequence[Record], pose: Callable[[Record], Problem]) -> list[Example]:
    return [(pose(record), record) for record in records if isinstance(record, TimingRecord)]


def source_examples(source: str, split: str | Sequence[str] = "train") -> list[Example]:
    corpus = load_corpus("timing", source)
    records = sorted(select_split(corpus, split), key=lambda record: record.sample_id)
    return examples_of(records, Bench(corpus, records).pose)


class Learned(Method):
    """`train_on` names sources whose train splits replace the run's own."""

    fitted: ClassVar[bool] = True

    train_on: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = []
    model: str = DEFAULT_ENCODER

    def decider(self, setup: Setup) -> Callable[[Problem], Decision]:
        from sage_bench.solvers.timing.learned.classifier import TimingClassifier

        own = [] if self.train_on else examples_of(setup.train_records(), setup.pose)
        sources = dict.fromkeys(self.train_on or [BUNDLED])
        examples = own or [example for source in sources for example in source_examples(source)]
        setup.remember([record for _, record in examples])
        # Cosines run differently in each catalogue, so what is learnt of one would mislead on another.
        classifier = TimingClassifier(Encoder(self.model), setup.catalog if own else None)
        classifier.fit(examples)

        def decide(problem: Problem) -> Decision:
            if not own and not self.train_on:
                trace().note("no_train_split")
            chance = float(classifier.probabilities([problem])[0])
            return Decision(chance > 0.5, max(chance, 1 - chance))

        return decide

    def build(self, setup: Setup) -> Solve:
        decide = self.decider(setup)

        async def solve(problem: Problem) -> bool:
            return decide(problem).call

        return solve
