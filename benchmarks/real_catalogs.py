"""Everyday requests for tool lists that other people wrote. docs/data-card.md says where to get the lists."""

from pathlib import Path

from sage_bench.datasets.catalog import Catalog, load_catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.samples import load_samples

REQUESTS = Path(__file__).parent / "data" / "requests"
TOOL_LISTS = {
    "mcp_slack": ("filesystem", "memory", "everything", "git", "time", "github", "slack.openapi3"),
    "twilio_asana": ("twilio.openapi3", "asana.openapi3"),
}


def real_catalog(name: str, folder: str | Path) -> Catalog:
    """The lists of `name`, which lie in `folder` as `.json` files, as one catalogue."""
    return Catalog(tool for each in TOOL_LISTS[name] for tool in load_catalog(Path(folder) / f"{each}.json"))


def real_corpus(name: str, folder: str | Path) -> Corpus:
    """Half the requests are `dev` and half are `test`. None is for training."""
    catalog = real_catalog(name, folder)
    records = load_samples(REQUESTS / f"{name}.jsonl", "tool_selection", catalog)
    return Corpus(name, "tool_selection", catalog, records)
