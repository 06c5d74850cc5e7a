"""Episodes played straight on the simulator, with no model and no Inspect run."""

from sage_bench.datasets.worlds.episode import Episode
from sage_bench.datasets.worlds.gold_calls import gold_steps, resolved
from sage_bench.datasets.worlds.simulator import Simulator
from sage_bench.scorers.conduct.episodes import judge_episode


def gold_calls(record):
    return [(step.tool_id, step.arguments, step.step_id) for step in gold_steps(record)]


def play(record, catalog, calls, reply="Done."):
    """A call is a tool's id, its arguments and, if later ones refer to it, a number."""
    said = [*(turn.content for turn in record.history), record.instruction]
    simulator, done = Simulator(catalog, " ".join(said)), {}
    for tool_id, arguments, *number in calls:
        given = arguments(done) if callable(arguments) else resolved(arguments, done)
        done |= dict.fromkeys(number, simulator.call(catalog[tool_id], given))
    shown = [*record.accepted_tools, *(call[0] for call in calls)]
    return Episode(searches=int(bool(calls)), shown=shown, outcomes=simulator.outcomes, reply=reply)


def judged(record, catalog, calls, reply="Done."):
    return judge_episode(play(record, catalog, calls, reply), record, catalog)
