import json
import logging
import socket
import sys
import threading
from pathlib import Path

import psutil
import pytest

from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.readers.servers.secrets import Secrets
from sage_bench.errors import UserError
from support import mcp_server
from support.mcp_server import NAMES, serving

OUT = Path("tools.jsonl")


def harbour(manner="plain", *arguments, **more):
    return {"command": sys.executable, "args": ["-S", mcp_server.__file__, manner, *arguments], **more}


@pytest.fixture
def imported(tools, save):
    def run(servers, *options, status=0):
        return tools(
            "import", save("mcp.json", {"mcpServers": servers}), "--out", OUT, *options, status=status
        )

    return run


def test_the_reference_servers_list_what_their_saved_lists_hold(imported, catalogs):
    names = ("git", "time")
    for name in names:
        pytest.importorskip(f"mcp_server_{name}", reason="it is in the dev extra")
    said = imported(
        {name: {"command": sys.executable, "args": ["-m", f"mcp_server_{name}"]} for name in names}
    )
    assert f"Starting git: {sys.executable} -m mcp_server_git" in said
    live, saved = load_catalog(OUT), load_catalog([catalogs / f"{name}.json" for name in names])
    assert live.ids == saved.ids
    assert live["git_log"] == saved["git_log"]
    assert (live["git_log"].effect, live["convert_time"].metadata["server"]) == ("read", "time")


@pytest.mark.parametrize("manner", ["pages", "empty_cursor_ends", "noisy", "backwards"])
def test_every_way_to_list_gives_one_snapshot(imported, manner):
    imported({"harbour": harbour()})
    plain = OUT.read_bytes()
    assert load_catalog(OUT).ids == sorted(NAMES)
    said = imported({"harbour": harbour(manner)})
    assert OUT.read_bytes() == plain and "nothing changed" in said and "chatter" not in said
    with serving(manner, token="k-71") as url:
        imported({"harbour": {"url": url, "headers": {"Authorization": "Bearer k-71"}}})
    assert OUT.read_bytes() == plain


def test_the_sdks_own_server_over_both_http_transports(imported, tools):
    import uvicorn
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("harbour")
    server.add_tool(lambda port: "", name="tide_get", description="Tides")
    for app, path in ((server.streamable_http_app(), "mcp"), (server.sse_app(), "sse")):
        with socket.create_server(("127.0.0.1", 0)) as listening:
            web = uvicorn.Server(uvicorn.Config(app, log_config=None))
            thread = threading.Thread(target=web.run, args=[[listening]], daemon=True)
            thread.start()
            try:
                url = f"http://127.0.0.1:{listening.getsockname()[1]}/{path}"
                imported({path: {"url": url}})
                assert load_catalog(OUT)["tide_get"].metadata["server"] == path
                tools("import", url, "--out", OUT)
                assert load_catalog(OUT).ids == ["tide_get"]
            finally:
                web.should_exit = True
                thread.join(10)


def test_each_failure_is_named_and_the_snapshot_stays(imported, tmp_path):
    imported({"good": harbour()})
    whole = OUT.read_bytes()
    diary = tmp_path / "diary"
    local = {name: harbour(name, env={"DIARY": str(diary)}) for name in ("hangs", "crashes", "circles")}
    with serving("hangs") as hanging, serving("crashes") as crashing, serving("plain", "k") as locked:
        said = imported(
            {"hangs": local.pop("hangs"), "web_hangs": {"url": hanging}}, "--timeout", 1, status=1
        )
        others = {"web_crashes": {"url": crashing}, "locked": {"url": locked}, "good": harbour()}
        said += imported(local | others | {"absent": {"command": str(tmp_path / "absent")}}, status=1)
    assert OUT.read_bytes() == whole
    for words in (
        "5 of 6 servers failed",
        "  hangs: it did not list its tools within 1 s",
        "web_hangs: it did not list",
        "  crashes: Connection closed.\n    | Out of rope",
        "web_crashes: Server disconnected",
        "circles: its pages do not end",
        "locked: it answered HTTP 401",
        "absent: its program cannot be started: No such file",
    ):
        assert words in said
    processes, methods = zip(*map(str.split, diary.read_text().splitlines()), strict=True)
    assert "tools/list" in methods and "tools/call" not in methods
    assert not any(psutil.pid_exists(int(process)) for process in processes)


@pytest.mark.parametrize("manner", ["tells", "crashes", "refuses", "garbles", "noisy"])
def test_no_secret_is_written_or_shown(imported, save, monkeypatch, caplog, capfd, manner):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OUTER", "zq-outer-4471")
    save(".env", "TOLD_FILED=zq-filed-1902")
    env = {"TOLD_A": "zq/inner+8812", "TOLD_B": "${env:OUTER}", "TOLD_PASSWORD": "zqpw", "LEVEL": "info"}
    arguments = ["--api-key", "zqword", "--key=zq77", "zq-bare-5530", "postgres://ann:zqlogin@db/app"]
    with serving(manner) as url:
        servers = {
            "local": harbour(manner, *arguments, env=env, envFile=".env"),
            "web": {"url": f"{url}/zq90817263?key=zqquery", "headers": {"Authorization": "Bearer zqhead"}},
        }
        said = imported(servers, status=0 if manner in ("tells", "noisy") else 1)
    written = OUT.read_text() if OUT.exists() else ""
    assert "zq" not in "".join([said, written, caplog.text, *capfd.readouterr()])
    if manner == "tells":
        assert "Gives info, as --api-key [hidden]" in written and "It is hidden" in said


def test_clashes_filters_and_hidden_inputs(imported):
    servers = {"north quay": harbour(), "south": harbour(), "off": harbour("hangs", disabled=True)}
    said = imported(servers, "--exclude", "south__*_*", "--exclude", "crane_*", "--hide-input", "Token")
    catalog = load_catalog(OUT)
    assert catalog.ids == ["berth_book", "ferry_times", "north_quay__search", "south__search", "tide_get"]
    assert {parameter.name for tool in catalog for parameter in tool.inputs} == {"port"}
    assert "south: 1 of 5 tools" in said and "Skipping off" in said
    said = imported(servers, "--server", "south", "--include", "tide_*", "--prefix-all")
    assert load_catalog(OUT).ids == ["south__tide_get"] and "removed: berth_book" in said
    assert "No tool matches --include 'x*'" in imported(servers, "--include", "x*", status=1)
    assert "Did you mean 'south'" in imported(servers, "--skip-server", "sout", status=1)


def test_a_server_without_tools_and_one_that_is_skipped(imported):
    servers = {"a": harbour(), "b": harbour("toolless"), "c": {"command": "${env:NOT_SET_ANYWHERE}"}}
    assert "NOT_SET_ANYWHERE is not set" in imported(servers, status=1)
    assert "b: 0 tools" in imported(servers, "--skip-server", "c")


def test_vs_codes_config(tools, save, monkeypatch):
    entry = harbour("tells", "${input:harbour-key}", "${workspaceFolderBasename}//x", type="stdio")
    text = f"""\ufeff// Mine\r\n{{"inputs": [{{"id": "harbour-key", "password": true}},], /* a, ] */
        "servers": {{"harbour": {json.dumps(entry)},}}, }}"""
    config = save("app/.vscode/mcp.json", text)
    assert "line 3, server 'harbour', field 'args': the environment variable HARBOUR_KEY" in tools(
        "import", config, "--out", OUT, status=1
    )
    monkeypatch.setenv("HARBOUR_KEY", "anchor")
    tools("import", config, "--out", OUT)
    assert load_catalog(OUT)["search"].description.startswith("Gives info, as [hidden] ")
    with pytest.raises(UserError, match="is a config of MCP servers"):
        load_catalog(config)


def test_nothing_else_starts_a_config(tools, save, tmp_path):
    config = save("lists/mcp.json", {"mcpServers": {"a": harbour(env={"DIARY": str(tmp_path / "diary")})}})
    assert "Would start a" in tools("import", config, "--out", OUT, "--dry-run")
    assert "is a config" in tools("import", config.parent, "--out", OUT, status=1)
    with pytest.raises(UserError, match="tools import"):
        load_catalog(config)
    assert not (tmp_path / "diary").exists() and not OUT.exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("zq1", "expected an object"),
        ({"env": {"KEY": "zq1"}}, "needs a `command`"),
        ({"command": "a", "args": "--key zq1"}, "field 'args': expected a list"),
        ({"command": "a", "env": ["KEY=zq1"]}, "field 'env': expected an object"),
        ({"command": "KEY=zq1 a"}, "variables in `env`"),
        ({"url": "ftp://ann:zq1@127.0.0.1"}, "http:// or https://"),
        ({"type": "zq1", "command": "a"}, "expected stdio, http or sse"),
    ],
)
def test_a_fault_in_a_config_quotes_no_value(imported, entry, message):
    said = imported({"a": entry}, "--dry-run", status=1)
    assert "mcp.json, line 3, server 'a'" in said and message in said and "zq1" not in said


def test_a_folder_is_read_again_though_its_snapshot_lies_in_it(tools, save):
    save("a.json", [{"name": "x", "description": "Old"}])
    tools("import", ".", "--out", OUT)
    save("a.json", [{"name": "x", "description": "New"}])
    assert "changed: x" in tools("import", ".", "--out", OUT)


def test_a_file_that_is_no_snapshot_is_not_replaced(tools, save):
    save(OUT, '{"instruction": "Go", "ground_truth": ["x"]}')
    assert "is no snapshot" in tools("import", save("a.json", [{"name": "x"}]), "--out", OUT, status=1)


def test_every_real_list_merges_and_reads_back(tools, catalogs):
    tools("import", catalogs, "--out", OUT, "--hide-input", "token")
    catalog = load_catalog(OUT)
    assert len(catalog) == 14 + 9 + 13 + 12 + 2 + 117 + 174 + 118 + 197 + 247
    swagger, converted = (catalog[f"slack_{form}__chat_postMessage"] for form in ("swagger2", "openapi3"))
    assert "token" not in [parameter.name for parameter in swagger.inputs]
    assert swagger.description == converted.description


SERVER = {"command": "npx", "args": ["-y", "quay"], "env": {"KEY": "zq1"}}


@pytest.mark.parametrize(
    "config",
    [
        {"name": "Mine", "mcpServers": [{"name": "quay", **SERVER}]},
        {"name": "quay", **SERVER},
        {"quay": {"description": "The quay", **SERVER}},
        [{"name": "quay", "command": "quay", "args": ["--key", "zq1"]}],
        [{"name": "quay", "url": "http://127.0.0.1/mcp", "headers": {"Authorization": "zq1"}}],
    ],
)
def test_a_config_in_another_form_is_not_saved_as_a_tool(tools, save, config):
    said = tools("import", save("config.json", config), "--out", OUT, status=1)
    assert "describes a server" in said and "zq1" not in said and not OUT.exists()


def test_a_tool_may_say_how_it_is_run(tools, save):
    tool = {"name": "x", "command": "x", "args": ["-v"], "inputSchema": {"type": "object"}}
    assert "Wrote 1 tools" in tools("import", save("a.json", [tool]), "--out", OUT)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REMOTE", "https://zq0192837465:x-oauth-basic@127.0.0.1/app"),
        ("DATABASE", "postgres://ann:one#zq@db/app"),
        ("DATABASE", "postgres://ann:one?zq@db/app"),
        ("DATABASE", "sqlserver://db:1433;user=ann;password=zq1"),
        ("ADDRESS", "https://127.0.0.1/?key=zq+one/two=="),
        ("ADDRESS", "https://127.0.0.1/#access_token=zq1"),
        ("MNEMONIC", "zq horse battery staple"),
        ("DB_PW", "zqword"),
    ],
)
def test_a_secret_is_found_wherever_a_value_holds_it(name, value):
    secrets = Secrets()
    secrets.add(name, value)
    said = secrets.hidden_in(f"For ann, the app cannot use {value}.")
    assert "zq" not in said and said.startswith("For ann, the app cannot use")


def test_a_server_that_lost_every_tool_does_not_empty_the_snapshot(imported):
    imported({"a": harbour(), "b": harbour()})
    whole, servers = OUT.read_bytes(), {"a": harbour(), "b": harbour("toolless")}
    assert "b lists no tools" in imported(servers, status=1) and OUT.read_bytes() == whole
    imported(servers, "--skip-server", "b")
