"""Every command of docs/my-tools.md, against a real MCP server and a model on loopback."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import yaml

from support import mcp_server
from support.provider_server import ProviderServer
from support.studies import sage_bench

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "my-tools.md").read_text("utf-8")
TOOLS = json.loads((ROOT / "examples" / "tools.json").read_text("utf-8"))
with open(ROOT / "examples" / "requests.csv", encoding="utf-8") as file:
    NEEDS = {row["instruction"]: row["tools"] for row in csv.DictReader(file)}


def reply(request):
    if message := re.search("Message: (.*)", request.text):
        return json.dumps([NEEDS[message[1]]])
    wanted = re.search(r"- (\w+)\(", request.text)[1]
    return json.dumps([text for text, tool in NEEDS.items() if tool == wanted])


def follow(script):
    """The exit status and the output of each line."""
    done = []
    for line in script.strip().splitlines():
        program, *arguments = shlex.split(os.path.expandvars(line))
        if program == "sage-bench":
            # Each further retriever would add seconds and test nothing more.
            arguments += ["method=bm25"] * (arguments[0] == "run")
            result = sage_bench(*arguments)
            done.append((result.exit_code, result.output))
        else:
            subprocess.run([program, *arguments], check=True, capture_output=True)
    return done


def test_from_a_config_to_a_failing_check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    first, second = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
    (step,) = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1])
    served = tmp_path / "served.json"
    served.write_text(json.dumps(TOOLS))
    server = {"command": sys.executable, "args": ["-S", mcp_server.__file__, "serves", str(served)]}
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"errands": server}}))

    with ProviderServer(reply) as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        done = follow(first)
    assert [status for status, _ in done] == [0, 0, 0], done
    assert "tools to show for 95% recall" in done[-1][1]
    page = Path("logs/before/report/index.html").read_text("utf-8")
    assert "Your tools" in page and "tools that no request covers (1)" in page
    monkeypatch.setattr("sage_bench.analysis.reporting.report.SECTIONS", [])  # One set of figures will do.

    follow("""
        git init --initial-branch main
        git add tools.jsonl requests.csv
        git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit -m Tools
        git remote add origin .
    """)
    texts = [tool["description"] for tool in TOOLS["tools"]]
    muddled = [tool | {"description": text} for tool, text in zip(TOOLS["tools"], texts[::-1], strict=True)]
    served.write_text(json.dumps({"tools": muddled}))
    done = follow(second)
    assert [status for status, _ in done] == [0, 0, 1], done
    assert "more than --max-drop 0.05" in done[-1][1]

    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    done = follow(step["run"])
    assert [status for status, _ in done] == [0, 0, 1], done
    assert Path("summary.md").read_text("utf-8").startswith("## AFTER is worse")
