"""The ladder's cost for a call, beside Inspect's own loop making the same calls to tools that do nothing."""

import tempfile
from typing import Any

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef
from measuring import cpu_seconds, in_turns, print_aim, print_header

from sage_bench.datasets.worlds.ladder.instances import Instance
from sage_bench.solvers.agents.ladder import reference_trajectory
from sage_bench.solvers.agents.toolbox import Toolbox
from sage_bench.tasks.ladder import ladder

INSTANCE, EPOCHS, AIM = Instance("bulk", 6), 2, 1.2
# With `none`, Inspect still lays out a table of all the metrics, which is no cost of a call.
QUIET = {"display": "log", "score_display": False}
TRAJECTORY = reference_trajectory(INSTANCE)
REPLIES = [message for message in TRAJECTORY if message.role == "assistant"]
RESULTS = [message.text for message in TRAJECTORY if message.role == "tool"]


def replaying(messages, *_):
    reply = REPLIES[sum(message.role == "assistant" for message in messages)]
    output = ModelOutput.from_message(reply.model_copy(deep=True))
    output.usage = ModelUsage(total_tokens=1)
    return output


def bare():
    results = iter(RESULTS * EPOCHS)

    def idle(info):
        async def run(**kwargs: Any) -> str:
            return next(results)

        return ToolDef(run, info.name, info.description, info.parameters)

    tools = list(map(idle, Toolbox(INSTANCE.world().tools).infos()))
    return Task(
        [Sample(TRAJECTORY[:2], target="owed")], solver=[use_tools(tools), generate()], scorer=includes()
    )


def ours():
    """Unregistered, as the peer is: for an installed task, Inspect searches all packages once in a run."""
    task = ladder(INSTANCE.family, INSTANCE.level, instances=1)
    return Task(task.dataset, setup=task.setup, solver=task.solver, scorer=task.scorer)


def seconds(make):
    def work():
        model = get_model("mockllm/replay", custom_outputs=replaying, memoize=False)
        with tempfile.TemporaryDirectory() as folder:
            (log,) = eval(make(), model, epochs=EPOCHS, max_samples=1, log_dir=folder, **QUIET)
            assert all(len(sample.messages) == len(TRAJECTORY) for sample in log.samples)
            assert not any(getattr(message, "error", None) for message in log.samples[0].messages)

    return lambda: cpu_seconds(work)


if __name__ == "__main__":
    seconds(ours)()  # The first run pays for imports.
    mine, theirs = in_turns(seconds(ours), seconds(bare), rounds=5)
    each = f"{mine / theirs:.2f}× ({1000 * mine / EPOCHS / len(RESULTS):.0f} ms a call)"
    print_header(["What", "Aim", "Measured", "Met"])
    print_aim("The ladder with Inspect's own loop", f"at most {AIM}×", each, mine / theirs <= AIM)
