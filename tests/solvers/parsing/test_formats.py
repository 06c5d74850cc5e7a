"""Replies as open models write them, when the server has no parser for their markup."""

import json
import random
import re
import sys
from collections.abc import Set

import pytest

from sage_bench.solvers.parsing.markup import MAX_BROKEN_CALLS
from sage_bench.solvers.parsing.predictions import read_decision, read_ranking, read_tool_ids
from sage_bench.solvers.parsing.reasoning import before_the_cut, without_reasoning
from sage_bench.solvers.parsing.tool_calls import AttemptedCall, calls_in_text

TYPES = {"port": "string", "days": "integer", "car": "boolean", "stops": "array", "via": ["string", "null"]}
TOOLS = {
    "ferry_times": {"properties": {key: {"type": kind} for key, kind in TYPES.items()}},
    "note_save": {"properties": {}},
}

# ARGS stands for the arguments as JSON, CALL for a JSON call, PYTHON for a Python one, and PORT for raw text.
FORMATS = {
    "harmony": "<|channel|>commentary to=functions.ferry_times <|constrain|>json<|message|>ARGS<|call|>",
    "harmony role": "<|start|>assistant to=functions.ferry_times<|channel|>commentary json<|message|>ARGS",
    "harmony analysis": "<|channel|>analysis to=functions.ferry_times code<|message|>ARGS<|call|>",
    "harmony bare": "commentary to=functions.ferry_times jsonARGS",
    "harmony bare role": "to=functions.ferry_timescommentary jsonARGS",
    "hermes": "<tool_call>\nCALL\n</tool_call>",
    "qwen coder": "<tool_call>\n<function=ferry_times>\n<parameter=port>\nPORT\n</parameter>\n"
    "<parameter=days>\n2\n</parameter>\n</function>\n</tool_call>",
    "seed": "<seed:tool_call><function=ferry_times><parameter=port>\nPORT\n</parameter>"
    "<parameter=days>2</parameter></function></seed:tool_call>",
    "glm": "<tool_call>ferry_times\n<arg_key>port</arg_key>\n<arg_value>PORT</arg_value>\n"
    "<arg_key>days</arg_key><arg_value>2</arg_value></tool_call>",
    "mistral old": "[TOOL_CALLS] [CALL]",
    "mistral": "[TOOL_CALLS]ferry_times[ARGS]ARGS",
    "mistral with id": "[TOOL_CALLS]ferry_times[CALL_ID]a1B2c3D4e[ARGS]ARGS",
    "mistral bare": "ferry_timesARGS",
    "llama json": '<|python_tag|>{"type": "function", "name": "ferry_times", "parameters": ARGS}<|eom_id|>',
    "llama tag": "<function=ferry_times>ARGS</function>",
    "llama python": "<|python_tag|>[PYTHON]",
    "llama 4": "<|python_start|>[PYTHON]<|python_end|>",
    "deepseek v3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>ferry_times\n"
    "```json\nARGS\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek v3.1": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ferry_times"
    "<｜tool▁sep｜>ARGS<｜tool▁call▁end｜>",
    "deepseek dsml": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="ferry_times">\n'
    '<｜DSML｜parameter name="port" string="true">PORT</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="days" string="false">2</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜function_calls>",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.ferry_times:0"
    "<|tool_call_argument_begin|>ARGS<|tool_call_end|><|tool_calls_section_end|>",
    "kimi bare": "functions.ferry_times:0ARGS",
    "granite": "<|tool_call|>[CALL]",
    "granite 20b": "<function_call> CALL",
    "functiongemma": "<start_function_call>call:ferry_times{port:<escape>PORT<escape>,days:2}"
    "<end_function_call>",
    "gemma 4": '<|tool_call>call:ferry_times{port:<|"|>PORT<|"|>,days:2}<tool_call|>',
    "gemma 3": "```tool_code\nprint(default_api.PYTHON)\n```",
    "minimax m1": "<tool_calls>\nCALL\n</tool_calls>",
    "minimax m2": '<minimax:tool_call>\n<invoke name="ferry_times">\n'
    '<parameter name="port">\nPORT\n</parameter>\n'
    '<parameter name="days">2</parameter>\n</invoke>\n</minimax:tool_call>',
    "phi": "functools[CALL]",
    "cohere": '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "ferry_times", "parameters": ARGS}]'
    "<|END_ACTION|>",
    "cohere old": 'Action: ```json\n[{"tool_name": "ferry_times", "parameters": ARGS}]\n```',
    "internlm": "<|action_start|><|plugin|>CALL<|action_end|>",
    "nemotron": "<TOOLCALL>[CALL]</TOOLCALL>",
    "apertus": '<|tools_prefix|>[{"ferry_times": ARGS}]<|tools_suffix|>',
    "lfm": "<|tool_call_start|>[PYTHON]<|tool_call_end|>",
    "olmo": "<function_calls>PYTHON</function_calls>",
    "json": "CALL",
    "python": "[PYTHON]",
    "name then json": "ferry_times\nARGS",
    "sentence": "I will run PYTHON now.",
    "react": "Action: ferry_times\nAction Input: ARGS",
}
REASONING = [
    "<think>DRAFT</think>",
    "DRAFT</think>",
    "[THINK]DRAFT[/THINK]",
    "<seed:think>DRAFT</seed:think>",
    "◁think▷DRAFT◁/think▷",
    "<|START_THINKING|>DRAFT<|END_THINKING|>",
    "<|channel>thought\nDRAFT<channel|>",
    "Here is my thought process: DRAFT Here is my response: ",
    "<|channel|>analysis<|message|>DRAFT<|end|><|start|>assistant<|channel|>final<|message|>",
    "analysisDRAFTassistantfinal",
]
PIECES = [
    *"[]{}()<>\"'`,:=\\\n #2é",
    *("<think>", "</think>", "[/THINK]", "<|end|>", "assistantfinal", "<|channel|>analysis<|message|>"),
    *(
        "<tool_call>",
        "</tool_call>",
        "<function=note_save>",
        "</function>",
        "<parameter=days>",
        "<arg_value>",
    ),
    *("[TOOL_CALLS]", "[ARGS]", "to=functions.note_save", "call:note_save{", "\nAction: note_save\n", "```"),
    *("note_save", "[note_save(a=1)]", '{"name": "note_save", "arguments": {}}', '["note_save"]', "null"),
]
# A format that escapes nothing cannot hold its own closing mark, followed by more of a call.
CLOSING_MARKS = ["</parameter>", "</arg_value>", "<escape>", '<|"|>']


def written(form, port="Oban"):
    arguments = {"port": port, "days": 2}
    fills = {
        "PORT": port,
        "PYTHON": f"ferry_times(port={port!r}, days=2)",
        "CALL": json.dumps({"name": "ferry_times", "arguments": arguments}),
        "ARGS": json.dumps(arguments),
    }
    return re.sub(r"PORT|PYTHON|(?<![_L])CALL(?!_)|(?<!\[)ARGS", lambda slot: fills[slot[0]], FORMATS[form])


def ferry(port="Oban"):
    return AttemptedCall("ferry_times", {"port": port, "days": 2})


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_is_a_call_on_every_path(form):
    reply = written(form)
    assert calls_in_text(reply, TOOLS) == [ferry()]
    assert calls_in_text(f"<think>{written(form, 'Mull')}</think>{reply}", TOOLS) == [ferry()]
    assert calls_in_text(f"Let me look.\n{reply}", TOOLS) == [ferry()]
    assert read_decision(without_reasoning(reply), TOOLS) is True
    assert read_ranking(without_reasoning(reply), TOOLS) == ["ferry_times"]
    assert read_tool_ids(without_reasoning(reply), TOOLS) == ["ferry_times"]


@pytest.mark.parametrize("form", [form for form in FORMATS if form != "react"])
def test_calls_in_a_row_are_all_read(form):
    assert calls_in_text(f"{written(form)}\n{written(form, 'Mull')}", TOOLS) == [ferry(), ferry("Mull")]


@pytest.mark.parametrize("form", [form for form in FORMATS if form not in ("gemma 3", "sentence", "react")])
def test_a_call_of_an_unknown_tool_is_a_call(form):
    (call,) = calls_in_text(written(form), ())
    assert call.name.startswith("ferry_times")


@pytest.mark.parametrize("form", FORMATS)
def test_a_call_cut_short_is_a_broken_call(form):
    reply = written(form, "strip the </think> tag, Oban" if "PORT" not in FORMATS[form] else "Oban")
    (call,) = calls_in_text(reply[: reply.index("Oban") + 2].replace("'", '"'), TOOLS)
    assert call.error


@pytest.mark.parametrize("form", FORMATS)
def test_any_text_in_a_string_is_data(form):
    draw = random.Random(form)
    pieces = PIECES + ([] if "PORT" in FORMATS[form] else CLOSING_MARKS)
    texts = ["".join(draw.choices(pieces, k=draw.randint(0, 6))) for _ in range(30)]
    for text in ["strip the </think> tag", *(f"a {mark} b" for mark in CLOSING_MARKS), *pieces, *texts]:
        assert calls_in_text(written(form, text), TOOLS) == [ferry(text)], text


def test_no_mangled_reply_crashes_a_reader():
    draw = random.Random(0)
    for _ in range(1000):
        first, second = (written(draw.choice(list(FORMATS))) for _ in range(2))
        noise = "".join(draw.choices(PIECES + CLOSING_MARKS, k=draw.randint(0, 4)))
        reply = first[: draw.randrange(len(first))] + noise + second[draw.randrange(len(second)) :]
        assert all(json.dumps(call.arguments) for call in calls_in_text(reply, TOOLS))
        assert set(read_ranking(before_the_cut(reply), TOOLS) or ()) <= TOOLS.keys()
        assert read_decision(reply, TOOLS) in (True, False, None)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("port", "007", "007"),
        ("port", "12", "12"),
        ("port", "null", "null"),
        ("port", '{"a": 1}', '{"a": 1}'),
        ("days", " 2 ", 2),
        ("days", "two", "two"),
        ("days", "NaN", "NaN"),
        ("car", "True", True),
        ("stops", '["a\\/b", 2]', ["a/b", 2]),
        ("stops", "['a']", ["a"]),
        ("via", "null", None),
        ("via", "3", "3"),
        ("undeclared", "3", 3),
    ],
)
def test_untyped_values_follow_the_schema(key, text, value):
    for reply in (
        f"<function=ferry_times><parameter={key}>{text}</parameter></function>",
        f"<tool_call>ferry_times<arg_key>{key}</arg_key><arg_value>{text}</arg_value></tool_call>",
    ):
        assert repr(calls_in_text(reply, TOOLS)[0].arguments) == repr({key: value})


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ("<tool_call>note_save</tool_call>", [AttemptedCall("note_save")]),
        ("<function=note_save>\n</function>", [AttemptedCall("note_save")]),
        ("call:ferry_times{port:Oban,days:2}", [ferry()]),
        ('One moment.ferry_times{"port": "Oban", "days": 2}', [ferry()]),
        ('<|python_tag|>ferry_times.call(port="Oban", days=2)', [ferry()]),
        (f"analysisLook it up.assistant{written('harmony bare')}", [ferry()]),
        (f"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant{written('harmony')}", [ferry()]),
        (f"{written('harmony')}<|start|>assistant<|channel|>final<|message|>Done.", [ferry()]),
        (f"<think>Look it up.{written('kimi')}", [ferry()]),
        ('Action: ```json\n[{"tool_name": "directly-answer", "parameters": {}}]\n```', []),
        ("<|channel|>final<|message|>Ferries float.<|return|>", []),
        ("analysis of ferry_times (the timetable) shows {nothing}.", []),
        ('package.json\n{"private": true}', []),
        ('app_config:\n```json\n{"debug": true}\n```', []),
        ("import functools\nsend(to=me)", []),
    ],
)
def test_other_spellings(reply, calls):
    assert calls_in_text(reply, TOOLS) == calls


@pytest.mark.parametrize(
    "reply",
    ["<|python_tag|>import math", "[TOOL_CALLS]", "<|tool_call_begin|>", "Oban</arg_value></tool_call>"],
)
def test_markup_alone_is_no_abstention(reply):
    assert [bool(call.error) for call in calls_in_text(reply, TOOLS)] == [True]
    assert read_decision(reply) is True


@pytest.mark.parametrize("block", REASONING)
def test_a_draft_is_not_the_answer(block):
    reply = block.replace("DRAFT", 'Perhaps\n["note_save"]\nNo.') + '["ferry_times"]'
    assert without_reasoning(reply) == before_the_cut(reply) == '["ferry_times"]'


@pytest.mark.parametrize("block", [block for block in REASONING if not block.startswith("DRAFT")])
def test_reasoning_that_never_ends_holds_no_answer(block):
    assert before_the_cut(block.partition("DRAFT")[0] + 'Perhaps\n["note_save"]\nNo, wa') == ""


@pytest.mark.parametrize("opening", ["[TOOL_CALLS]ferry_times[ARGS]", "ferry_times\n"])
def test_arguments_are_not_the_answer(opening):
    assert read_decision(opening + '{"answer": false}') is True
    assert read_ranking(opening + '{"tools": ["note_save"]}', TOOLS) == ["ferry_times"]


def calls_made(work):
    """The number of function calls, as a measure of work that a busy machine does not change."""
    events = []
    sys.setprofile(lambda *_: events.append(None))
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(events)


@pytest.mark.parametrize(
    "unit", ["<function=", "<think><parameter=a></think>", "note_save{}", "[a(", ':"x",']
)
def test_work_is_linear_in_the_reply(unit):
    short, long = (calls_made(lambda n=n: calls_in_text(unit * n, TOOLS)) for n in (600, 2400))
    assert long <= 4.2 * short


def test_a_reply_of_broken_calls_is_given_up_on():
    assert len(calls_in_text("<function=" * 4000, TOOLS)) == MAX_BROKEN_CALLS


class LookupOnly(Set):
    __contains__ = TOOLS.__contains__
    __iter__ = __len__ = None


def test_the_tools_on_offer_are_looked_up_and_never_listed():
    assert calls_in_text("Ferries [mostly] float (on water).", LookupOnly()) == []
    for form in FORMATS:
        assert calls_in_text(written(form), LookupOnly()) == [ferry()]
