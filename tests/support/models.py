"""Scripted models, for testing control flow through real Inspect runs."""

import json
from itertools import count

from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import solver
from inspect_ai.tool import ToolCall

from sage_bench.solvers.as_inspect import as_solver

_call_ids = count()


def scripted(reply, name="scripted"):
    """A model whose `reply(messages, tools)` gives text, a list of (tool, arguments), or a ModelOutput."""

    def outputs(messages, tools, tool_choice, config):
        given = reply(messages, tools)
        if isinstance(given, ModelOutput):
            output = given
        elif isinstance(given, str):
            output = ModelOutput.from_content(name, given)
        else:
            output = ModelOutput.from_content(name, "", stop_reason="tool_calls")
            output.message.tool_calls = [ToolCall(f"call_{next(_call_ids)}", *call) for call in given]
        # Without usage, the mock provider downloads a tokeniser.
        output.usage = output.usage or ModelUsage(input_tokens=90, output_tokens=10, total_tokens=100)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=outputs, memoize=False)


def saying(text):
    return scripted(lambda messages, tools: text)


def answering(reply):
    """A model whose `reply(prompt)` sees the last message's text. What is not text is sent as JSON."""

    def respond(messages, tools):
        given = reply(messages[-1].text)
        return given if isinstance(given, str | ModelOutput) else json.dumps(given)

    return scripted(respond)


def in_turn(*replies):
    """A model that gives these replies in one conversation, and then repeats the last."""
    return scripted(lambda messages, tools: replies[min(turns_taken(messages), len(replies) - 1)])


def turns_taken(messages):
    return sum(message.role == "assistant" for message in messages)


@solver
def own(function):
    return as_solver(function)


def run(task, model="none", **settings):
    """The log of a run that must succeed."""
    (log,) = eval(task, model=model, log_realtime=False, **settings)
    assert log.status == "success", log.error and log.error.traceback
    return log


def results(log):
    """Every metric by its public name: a score's mean, or a metric's own name."""
    found = {}
    for score in log.results.scores:
        for name, metric in score.metrics.items():
            if name != "stderr":
                found[score.name if name == "mean" else name] = metric.value
    return found


def scores(log):
    """Each sample's one score, by id."""
    return {sample.id: next(iter(sample.scores.values())) for sample in log.samples if sample.scores}


def only_score(log):
    (score,) = scores(log).values()
    return score
