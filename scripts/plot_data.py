"""Draw the data card's plots into docs/images."""

from collections import Counter
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sage_bench.datasets.bundled import load_bundled
from sage_bench.datasets.records import RECORD_TYPES, WILD_SPLITS, Challenge, Record, TimingRecord
from sage_bench.datasets.text import words

IMAGES = Path(__file__).parents[1] / "docs" / "images"
BLUE, ORANGE = "#0072B2", "#E69F00"


def panels() -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11, 3), layout="constrained")
    row = [figure.add_subplot(1, 3, number) for number in (1, 2, 3)]
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def tags(samples: dict[Challenge, list[Record]]) -> Figure:
    figure, row = panels()
    for axes, (challenge, records) in zip(row, samples.items(), strict=True):
        counts = dict(sorted(Counter(tag for record in records for tag in record.tags).items(), reverse=True))
        axes.bar_label(axes.barh(list(counts), list(counts.values()), color=BLUE), padding=3)
        axes.set(title=f"{challenge} ({len(records)} samples)", xlabel="samples with the tag")
        axes.margins(x=0.15)
    return figure


def lengths(samples: dict[Challenge, list[Record]]) -> Figure:
    figure, (requests, timing, plans) = panels()
    sizes: dict[str, list[int]] = {}
    for challenge, records in samples.items():
        for record in records:
            label = challenge.removeprefix("tool_") + ("\nwild" if record.split in WILD_SPLITS else "")
            sizes.setdefault(label, []).append(len(words(record.instruction)))
    requests.boxplot(list(sizes.values()), tick_labels=list(sizes), medianprops={"color": ORANGE})
    requests.set(title="Request length", ylabel="words", ylim=0)
    requests.tick_params(axis="x", labelsize=8)

    for label, calls, colour in (("call", True, BLUE), ("no call", False, ORANGE)):
        lengths = [
            len(words(record.instruction))
            for record in samples["timing"]
            if isinstance(record, TimingRecord) and record.ground_truth.should_call_tool == calls
        ]
        timing.hist(
            lengths, range(0, max(lengths) + 3, 2), histtype="step", linewidth=2, color=colour, label=label
        )
    timing.set(title="Timing requests by class", xlabel="words", ylabel="samples")
    timing.legend(frameon=False)

    steps = Counter(len(record.gold_tools) for record in samples["planning"])
    plans.bar_label(plans.bar(list(steps), list(steps.values()), color=BLUE))
    plans.set(title="Plan length", xlabel="steps", ylabel="plans", xticks=sorted(steps))
    plans.margins(y=0.12)
    return figure


def main() -> None:
    samples = {challenge: list(load_bundled(challenge).records) for challenge in RECORD_TYPES}
    IMAGES.mkdir(exist_ok=True)
    for plot in (tags, lengths):
        plot(samples).savefig(IMAGES / f"data-{plot.__name__}.png", dpi=110)


if __name__ == "__main__":
    main()
