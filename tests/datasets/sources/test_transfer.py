"""Downloads from a busy server, through a proxy, and with faulty network settings. All on loopback."""

import hashlib
import os
import socket
import threading
import time
from email.utils import formatdate
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from sage_bench.datasets.sources.download import fetch_file
from sage_bench.errors import UserError

BODY = b"Ferries leave at nine."


@pytest.fixture
def fetch(mirror, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    mirror.files["/file"] = BODY
    sha256 = hashlib.sha256(BODY).hexdigest()
    return lambda: fetch_file(f"{mirror.url}/file", tmp_path / "file", sha256).read_bytes()


class SocksHandler(BaseRequestHandler):
    """SOCKS 5 without a password. Whatever is asked for, it connects to `server.mirror`."""

    def handle(self):
        self.request.recv(257)
        self.request.sendall(b"\x05\x00")
        self.server.ports.append(int.from_bytes(self.request.recv(262)[-2:]))
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(self.server.mirror) as upstream:
            upstream.sendall(self.request.recv(65536))
            while reply := upstream.recv(65536):
                self.request.sendall(reply)


class NotSocksHandler(BaseRequestHandler):
    def handle(self):
        self.request.recv(257)
        self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@pytest.fixture
def proxy(mirror):
    with ThreadingTCPServer(("127.0.0.1", 0), SocksHandler) as server:
        server.mirror, server.ports = mirror.server_address, []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("refusals", "expected"),
    [
        ([(429, "2")] * 4, [2, 2, 4, 8]),
        ([(429, None)] * 6, [1, 2, 4, 8, 16, 32]),
        ([(403, "30"), (503, "soon"), (429, "-5")], [30, 2, 4]),
        ([(500, None), (502, None)], [1, 2]),
        ([(429, "Sun, 06 Nov 1994 08:49:37 GMT")], [1]),
    ],
)
def test_a_busy_server_is_waited_for_ever_longer(mirror, fetch, waits, capsys, refusals, expected):
    mirror.refusals += refusals
    assert fetch() == BODY
    assert waits == expected
    assert f"answered {refusals[0][0]}. Trying again in {expected[0]} s." in capsys.readouterr().err


def test_a_wait_may_be_given_as_a_date(mirror, fetch, waits):
    mirror.refusals.append((429, formatdate(time.time() + 200, usegmt=True)))
    assert fetch() == BODY
    assert 150 < waits[0] <= 200


@pytest.mark.parametrize(
    ("refusal", "requests", "message"),
    [
        ((429, "2"), 7, "answered 429"),
        ((429, "3600"), 1, "asks for a wait of 3,600 seconds"),
        ((500, None), 3, "answered 500"),
        ((404, None), 1, "answered 404"),
    ],
)
def test_waiting_has_an_end(mirror, fetch, waits, refusal, requests, message):
    mirror.refusals += [refusal] * 20
    with pytest.raises(UserError, match=message):
        fetch()
    assert (len(mirror.requests), len(waits)) == (requests, requests - 1)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_a_socks_proxy_is_used(mirror, fetch, proxy, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.address}")
    assert fetch() == BODY
    assert proxy.ports == [mirror.server_port]


@pytest.mark.parametrize("url", ["socks5://{}", "socks4://ana:hunter2@{}", "socks5://{}x"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(fetch, proxy, monkeypatch, url):
    proxy.RequestHandlerClass = NotSocksHandler
    monkeypatch.setenv("ALL_PROXY", url.format(proxy.address))
    with pytest.raises(UserError, match="ALL_PROXY") as raised:
        fetch()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("name", ["missing.pem", "prose.pem", "."])
def test_unreadable_certificates_are_named(fetch, tmp_path, monkeypatch, name):
    (tmp_path / "prose.pem").write_text("Not a certificate.")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / name))
    with pytest.raises(UserError, match=r"^SSL_CERT_FILE is .*no certificates can be read"):
        fetch()
