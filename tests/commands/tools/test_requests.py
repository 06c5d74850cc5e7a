import csv
import json
import re
from pathlib import Path

import pytest

from sage_bench.datasets.bundled import bundled_catalog, bundled_examples
from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.readers.samples import load_samples
from support.provider_server import ProviderServer

INPUTS = [{"name": "port"}]
TOOLS = [
    {"tool_id": "ferry_book", "description": "Book a ferry", "inputs": INPUTS},
    {
        "tool_id": "tide.get",
        "description": "Tides",
        "metadata": {"server": "sea", "hidden_inputs": ["token"]},
    },
]
WRITTEN = {
    "ferry_book": ["Get me over to Mull", "Run ferry_book for me", "When can the boat leave?"],
    "tide.get": [
        "Is the causeway dry at six?",
        "What about Thursday?",
        "Can I walk out to the island at noon?",
    ],
}
SOLVED = {
    "Get me over to Mull": '["ferry_book"]',
    "When can the boat leave?": '["tide.get", "ferry_book"]',
    "Is the causeway dry at six?": '["tide.get"]',
    "What about Thursday?": "[]",
    "Can I walk out to the island at noon?": '["tide.get"]',
}


@pytest.fixture
def make(tools, save):
    catalog = save("tools.json", TOOLS)
    return lambda *options, status=0: tools("requests", catalog, *options, status=status)


def loaded(name):
    return load_samples(name, "tool_selection", load_catalog("tools.json"))


def reply(request):
    if message := re.search("Message: (.*)", request.text):
        return SOLVED[message[1]]
    return json.dumps(WRITTEN[re.search(r"- ([\w.]+)\(", request.text)[1]])


def model_at(server):
    return "--model", "anthropic/claude-haiku-4-5", "--model-base-url", server.url, "-M", "api_key=test"


def test_a_model_writes_and_a_person_settles(make, save, caplog):
    save("examples.json", {"tide.get": ["can I walk out to the island at 9"]})
    with ProviderServer(reply) as server:
        assert "8 calls at most" in make(*model_at(server), "--out", "r.jsonl", "--dry-run")
        assert not server.requests
        said = make(*model_at(server), "--out", "r.jsonl")
        assert "may hold your corrections" in make(*model_at(server), "--out", "r.csv", status=1)
    assert [(r.instruction, r.gold_tools, r.tags) for r in loaded("r.jsonl")] == [
        ("Get me over to Mull", ["ferry_book"], ["model-written"]),
        ("Is the causeway dry at six?", ["tide.get"], ["model-written"]),
    ]
    assert "Skipped 1 requests that name their tool" in said and "1 requests that repeat one of the" in said
    solving = [request.text for request in server.requests if "Message:" in request.text]
    assert len(solving) == 5 and all(
        text.count("ferry_book") == text.count("tide.get") == 1 for text in solving
    )
    assert len({text.index("ferry_book") < text.index("tide.get") for text in solving}) == 2

    sheet = Path("r.disputed.csv")
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert [(row["tools"], row["note"]) for row in rows] == [
        ("", "Written for ferry_book. The blind solver chose tide.get and ferry_book."),
        ("", "Written for tide.get. The blind solver found no tool."),
    ]
    adding = ("--add", "r.jsonl", "--add", sheet, "--out", "all.csv")
    assert "line 2, field 'tools': no gold tool" in make(*adding, status=1)
    header, first, _ = sheet.read_text("utf-8-sig").splitlines()
    save(sheet, f"{header}\n{first.replace('?,,', '?,ferry_book or tide.get,')}")
    make(*adding)
    assert [r.needs for r in loaded("all.csv")] == [
        [["ferry_book"]],
        [["tide.get"]],
        [["ferry_book", "tide.get"]],
    ]
    assert not [record for record in caplog.records if "is ignored" in record.getMessage()]


def test_a_providers_error_keeps_what_is_done_and_the_rest_can_follow(make):
    with ProviderServer(lambda r: (401, "No credit") if "need:\n- tide" in r.text else reply(r)) as server:
        said = make(*model_at(server), "--out", "r.jsonl", "--max-connections", 1, status=1)
        assert "1 tools left" in said and "No credit" in said
        server.reply = reply
        assert "1 tools need requests" in make(*model_at(server), "--add", "r.jsonl", "--out", "all.jsonl")
    assert len(loaded("all.jsonl")) == 3


def user(text):
    return {"role": "user", "content": text}


CALL = {"name": "mcp__sea__tide_get", "arguments": '{"port": "Oban", "token": "zq"}'}
CHAT_CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": CALL}]}
USE = {"type": "tool_use", "id": "c", "name": "tide_get", "input": {"port": "Oban"}}
SYSTEM, ASKED = {"role": "system", "content": "Be brief"}, user("Tide at Oban?")
CHAT = [SYSTEM, ASKED, CHAT_CALL]


@pytest.mark.parametrize(
    "entry",
    [
        {"messages": CHAT},
        CHAT,
        {"request": {"messages": CHAT[:2]}, "response": {"choices": [{"message": CHAT_CALL}]}},
        {"body": {"messages": CHAT[:2]}, "response": {"body": {"choices": [{"message": CHAT_CALL}]}}},
        {"instructions": "Be brief", "input": "Tide at Oban?", "output": [{"type": "function_call", **CALL}]},
        {"system": "Be brief", "messages": [ASKED, {"role": "assistant", "content": [USE]}]},
        {
            "request": {"system": [{"type": "text", "text": "Be brief"}], "messages": [ASKED]},
            "response": {"type": "message", "role": "assistant", "content": [USE]},
        },
    ],
)
def test_every_form_of_log_gives_the_same_request(make, save, entry):
    logs = {"a.jsonl": f"\ufeff\r\n{json.dumps(entry)}\r\n", "b.json": entry, "c.jsonl": [entry]}
    for name, content in logs.items():
        make("--traces", save(name, content), "--out", "r.jsonl", "--overwrite")
        (record,) = loaded("r.jsonl")
        assert (record.instruction, record.tags) == ("Tide at Oban?", ["observed"])
        assert [(turn.role, turn.content) for turn in record.history] == [("system", "Be brief")]
        assert [(c.tool_id, c.arguments) for c in record.ground_truth.calls] == [
            ("tide.get", {"port": "Oban"})
        ]


def calling(*names):
    return {"role": "assistant", "tool_calls": [{"function": {"name": name}} for name in names]}


def test_a_log_of_api_calls_counts_each_request_once_and_all_that_it_skips(make, save):
    chat = [*CHAT, {"role": "tool", "content": "4 m"}, user('=1+1, "then"\nbook it'), calling("shell")]
    chat += [{"role": "tool", "content": ""}, calling("ferry_book", "tide_get")]
    others = [
        [user("Hi"), {"role": "assistant", "content": "Hello"}, user("List"), calling("shell"), user("Bye")],
        [user([{"type": "image_url", "image_url": {}}]), calling("ferry_book")],
        [{"role": "narrator", "content": "Once"}],
        [user("Is the causeway dry?"), calling("tide_get")],
    ]
    lines = [json.dumps({"messages": each}) for each in (chat[:3], chat[:6], chat, *others)]
    log = save("log.jsonl", "\n".join([*lines, '{"event": "start"}', '{"messages": [{"ro']))
    taught = save("taught.json", {"tide.get": ["is the causeway dry"]})
    said = make("--traces", log, "--examples", taught, "--out", "r.jsonl")
    for words in (
        "3 copies of a request",
        "1 requests that were answered without a call",
        "1 requests whose calls are all to tools outside",
        "1 requests whose reply is not in the log",
        "1 requests with no text",
        "1 conversations with a message that cannot be read",
        "1 entries that hold no conversation",
        f"1 lines that are not valid JSON (the first: {log}, line 9)",
        "2 calls to tools outside the catalogue, such as 'shell'",
        "1 requests that repeat one of the router's",
    ):
        assert f"Skipped {words}" in said
    first, second = loaded("r.jsonl")
    assert second.gold_tools == ["ferry_book", "tide.get"] and first.group == second.group
    assert [turn.content for turn in second.history[2:]] == ["[tide.get(port='Oban')]", "4 m"]

    make("--add", "r.jsonl", "--out", "r.csv")
    assert "\"'=1+1" in Path("r.csv").read_text("utf-8")
    for whole, from_sheet in zip((first, second), loaded("r.csv"), strict=True):
        whole.ground_truth.calls = []
        assert from_sheet == whole


def test_a_history_too_long_for_a_cell_is_shortened_and_says_so(make, save):
    log = save("log.json", [{"role": "system", "content": "x" * 40_000}, ASKED, CHAT_CALL])
    assert "1 histories lost turns" in make("--traces", log, "--out", "r.csv")
    assert not loaded("r.csv")[0].history


def test_what_gives_no_request_is_an_error(make, save):
    assert "Give --model" in make("--out", "r.csv", status=1)
    assert "holds no request" in make("--traces", "tools.json", "--out", "r.csv", status=1)
    assert "No request is left" in make("--traces", save("a.json", [ASKED]), "--out", "r.csv", status=1)
    assert not Path("r.csv").exists()


@pytest.mark.parametrize("key", ["conversation_id", "sessionId", "thread_id"])
def test_a_log_of_single_messages_keeps_its_conversations_apart(make, save, key):
    rows = [(1, ASKED), (2, user("Get me to Mull")), (1, CHAT_CALL), (2, calling("ferry_book"))]
    log = save("log.jsonl", "\n".join(json.dumps({key: chat, **message}) for chat, message in rows))
    make("--traces", log, "--out", "r.jsonl")
    found = [(record.instruction, record.gold_tools, record.history) for record in loaded("r.jsonl")]
    assert found == [("Tide at Oban?", ["tide.get"], []), ("Get me to Mull", ["ferry_book"], [])]


def test_the_bundled_examples_count_where_the_router_would_take_them(tools, save):
    tool = bundled_catalog().tools[0]
    write_jsonl(Path("tools.jsonl"), [tool])
    asked = [bundled_examples()[tool.tool_id][0], "Something else entirely"]
    own = save("own.json", [{"instruction": text, "tools": [tool.tool_id]} for text in asked])
    assert "Skipped 1 requests that repeat" in tools(
        "requests", "tools.jsonl", "--add", own, "--out", "r.csv"
    )
