import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from sage_bench.datasets.sources import transfer
from sage_bench.datasets.sources.registry import load_source


class FileHandler(BaseHTTPRequestHandler):
    """Serves `server.files`, once it has sent each status and `Retry-After` in `server.refusals`.

    With `server.cut_after`, it drops the connection after that many bytes.
    """

    def do_GET(self):
        server = self.server
        server.requests.append((unquote(self.path), self.headers["Range"]))
        if server.refusals:
            status, retry_after = server.refusals.pop(0)
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            return self.end_headers()
        body = server.files.get(unquote(self.path))
        if body is None:
            return self.send_error(404)
        ranged = self.headers["Range"] and server.honours_ranges
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if ranged else 0
        if start >= len(body):
            return self.send_error(416)
        self.send_response(206 if ranged else 200)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        self.wfile.write(body[start:][: server.cut_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def waits(monkeypatch):
    """The seconds that downloads would have slept."""
    slept = []
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


@pytest.fixture
def mirror(tmp_path, monkeypatch, waits):
    """An empty cache, no supplied data, and a server on loopback in place of the upstream host."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), FileHandler)
    server.files, server.requests, server.cut_after, server.honours_ranges = {}, [], None, True
    server.refusals = []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("SAGE_BENCH_MIRROR", server.url)
    monkeypatch.setenv("SAGE_BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SAGE_BENCH_DATA", raising=False)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="package")
def corpus_of(public_data):
    """`load_source`, run once for each source and challenge, and never downloading."""

    @cache
    def load(name, challenge):
        if not (public_data / name.removesuffix("_zh")).is_dir():
            pytest.skip(f"SAGE_BENCH_DATA has no folder for {name}")
        return load_source(name, challenge)

    return load
