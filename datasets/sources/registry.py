"""The public sources. Importing this module loads no data and no loader."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from sage_bench.errors import UserError, unknown_choice

if TYPE_CHECKING:
    from sage_bench.datasets.corpus import Corpus
    from sage_bench.datasets.records import Challenge, Record

_CHALLENGES: "tuple[Challenge, ...]" = ("tool_selection", "timing", "planning")


@dataclass(frozen=True)
class Source:
    """`folder` names the loader, the manifest and the files. `lacks` says why a challenge is out.

    A `test_only` source has no train or dev split, so that nothing is ever fitted or tuned on it.
    """

    folder: str
    licence: str
    credit: str
    lacks: "dict[Challenge, str]"
    test_only: bool = False

    @property
    def challenges(self) -> "tuple[Challenge, ...]":
        return tuple(challenge for challenge in _CHALLENGES if challenge not in self.lacks)


_ALWAYS_A_CALL = "every one of its requests needs a tool"

SOURCES = {
    "acebench": Source("acebench", "MIT", "ACEBench, English (chenchen0103/ACEBench)", {}),
    "acebench_zh": Source("acebench", "MIT", "ACEBench, Chinese (chenchen0103/ACEBench)", {}),
    "apibank": Source("apibank", "Apache-2.0", "API-Bank (AlibabaResearch/DAMO-ConvAI)", {}),
    "bfcl": Source("bfcl", "Apache-2.0", "Berkeley Function Calling Leaderboard (ShishirPatil/gorilla)", {}),
    "etom": Source("etom", "MIT", "ETOM (snooow1029/ETOM)", {}),
    "livemcpbench": Source(
        "livemcpbench",
        "Apache-2.0",
        "LiveMCPBench (icip-cas/LiveMCPBench)",
        {"timing": _ALWAYS_A_CALL, "planning": "it lists the tools that a task uses, and not its calls"},
        test_only=True,
    ),
    "metatool": Source(
        "metatool",
        "MIT",
        "MetaTool (HowieHwong/MetaTool)",
        {"planning": "its pairs of tools carry no order and no arguments"},
    ),
    "nestful": Source(
        "nestful",
        "Apache-2.0",
        "NESTFUL, first release (IBM/NESTFUL)",
        {"tool_selection": "its three catalogues are too small", "timing": _ALWAYS_A_CALL},
    ),
    "restbench": Source(
        "restbench", "MIT", "RestBench (Yifan-Song793/RestGPT)", {"timing": _ALWAYS_A_CALL}, test_only=True
    ),
    "toolace": Source(
        "toolace",
        "Apache-2.0",
        "ToolACE (Team-ACE/ToolACE on Hugging Face)",
        {"planning": "the calls of one turn are parallel, and few dialogues order several turns of calls"},
    ),
    "toolalpaca": Source(
        "toolalpaca", "Apache-2.0", "ToolAlpaca (tangqiaoyu/ToolAlpaca)", {"timing": _ALWAYS_A_CALL}
    ),
    "toolbench": Source(
        "toolbench",
        "Apache-2.0",
        "ToolBench, solvable queries (THUNLP-MT/StableToolBench)",
        {"timing": _ALWAYS_A_CALL, "planning": "its gold tools carry no order and no arguments"},
    ),
    "when2call": Source(
        "when2call",
        "Apache-2.0",
        "When2Call (NVIDIA/When2Call)",
        {
            "tool_selection": "its calls only repeat those of the source 'bfcl'",
            "planning": "no request takes more than one call",
        },
    ),
}


def describe(name: str) -> Source:
    if name not in SOURCES:
        raise unknown_choice("source", name, SOURCES)
    return SOURCES[name]


def refuse_test_only(records: "Iterable[Record]", where: object) -> None:
    """For a file that is about to be fitted on. An export keeps the ids, which begin with their source."""
    for record in records:
        name = record.sample_id.partition("_")[0]
        if name in SOURCES and SOURCES[name].test_only:
            raise UserError(
                f"{where} holds {record.sample_id}. Nothing is fitted on {name}: it is test only."
            )


def load_source(name: str, challenge: "Challenge") -> "Corpus":
    """Every split of a public source for one challenge. Files that are not on disk are downloaded."""
    source = describe(name)
    if challenge not in _CHALLENGES:
        raise unknown_choice("challenge", challenge, _CHALLENGES)
    if challenge in source.lacks:
        others = [other for other, candidate in SOURCES.items() if challenge in candidate.challenges]
        raise UserError(
            f"The source {name!r} cannot test {challenge}: {source.lacks[challenge]}. It supports "
            f"{', '.join(source.challenges)}. Public sources for {challenge}: {', '.join(others)}."
        )
    corpus: Corpus = import_module(f"sage_bench.datasets.sources.loaders.{source.folder}").load(
        name, challenge
    )
    return corpus
