"""An MCP server that misbehaves on demand: `python mcp_server.py MANNER` on stdio, or `serving` over HTTP.

It uses only the standard library, so that it starts at once.
"""

import json
import os
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAMES = ["tide_get", "berth_book", "search", "ferry_times", "crane_lift"]
# For each manner, the tools and the next cursor that a cursor leads to.
PAGES = {
    "pages": {None: (NAMES[:2], ""), "": (NAMES[2:4], "c"), "c": (NAMES[4:], None)},
    "empty_cursor_ends": {None: (NAMES, ""), "": (NAMES, "")},
    "circles": {None: (NAMES[:1], "a"), "a": (NAMES[1:2], "a")},
    "crashes": {None: (NAMES[:2], "a")},
    "hangs": {None: (NAMES[:2], "a")},
    "backwards": {None: (NAMES[::-1], None)},
}


def answer(request, manner, told=""):
    """None where the server has no more to say."""
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "initialize":
        return reply | {
            "result": {
                "protocolVersion": "2025-06-18",
                "capabilities": {} if manner == "toolless" else {"tools": {}},
                "serverInfo": {"name": "harbour", "version": "1"},
            }
        }
    if request["method"] != "tools/list" or manner == "toolless":
        return reply | {"error": {"code": -32601, "message": "Method not found"}}
    if manner == "refuses":
        return reply | {"error": {"code": -32000, "message": f"Bad login {told}"}}
    if manner == "garbles":
        return reply | {"result": {"tools": told}}
    if manner == "serves":
        with open(told, encoding="utf-8") as file:
            return reply | {"result": json.load(file)}
    page = PAGES.get(manner, {None: (NAMES, None)}).get((request.get("params") or {}).get("cursor"))
    if page is None:
        return None
    schema = {"type": "object", "properties": {"port": {"type": "string"}, "token": {"type": "string"}}}
    text = f"Gives info, as {told}" if manner == "tells" else "Gives info."
    tools = [{"name": name, "description": text, "inputSchema": schema} for name in page[0]]
    return reply | {"result": {"tools": tools} | ({} if page[1] is None else {"nextCursor": page[1]})}


def main(manner, *arguments):
    told = " ".join([*arguments, *(value for name, value in os.environ.items() if name.startswith("TOLD"))])
    for line in sys.stdin:
        request = json.loads(line)
        if "DIARY" in os.environ:
            with open(os.environ["DIARY"], "a") as diary:
                print(os.getpid(), request.get("method"), file=diary)
        if manner == "noisy":
            sys.stdout.buffer.write(b"Listening \xff\n\n{}\n" + told.encode() + b"\n")
            print("chatter " * 20_000, file=sys.stderr)
        if "id" in request and "method" in request:
            reply = answer(request, manner, told)
            if reply is None:
                time.sleep(600 if manner == "hangs" else 0)
                sys.exit(f"Out of rope {told}")
            print(json.dumps(reply), flush=True)


@contextmanager
def serving(manner, token=None):
    """The server's URL on loopback."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            login = self.headers.get("Authorization", "")
            if token and login != f"Bearer {token}":
                return self.reply(401, {"error": f"{login} is wrong"})
            if "id" not in request:
                return self.reply(202, {})
            if reply := answer(request, manner, f"{login} {self.path}"):
                return self.reply(200, reply)
            over.wait(600 if manner == "hangs" else 0)

        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/mcp"
        finally:
            over.set()
            server.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
