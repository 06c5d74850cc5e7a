"""Downloads that are checked by SHA-256 and go on from where they were interrupted."""

import hashlib
import os
import time
from collections.abc import Sequence
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from pathlib import Path
from typing import NamedTuple

import httpx
from filelock import FileLock
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn
from socksio import SOCKSError

from sage_bench.errors import UserError

ATTEMPTS = 3
BUSY_ATTEMPTS = 7
"""For a server that asks us to slow down. The waits between them outlast a limit set by the minute."""
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300
TIMEOUT_SECONDS = 30


class Download(NamedTuple):
    url: str
    destination: Path
    sha256: str


def is_intact(path: Path, sha256: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def fetch_all(downloads: Sequence[Download], lock: Path) -> None:
    """Fetch whatever is missing or damaged. Processes that name the same `lock` take turns."""
    needed = [item for item in downloads if not is_intact(item.destination, item.sha256)]
    if not needed:
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn())
    progress = Progress(*columns, console=Console(stderr=True))
    try:
        with _client() as client, FileLock(lock), progress:
            bar = progress.add_task("")
            for number, item in enumerate(needed, start=1):
                progress.reset(bar, description=f"{lock.stem}: file {number} of {len(needed)}")
                # Another process may have fetched it while this one waited for the lock.
                if not is_intact(item.destination, item.sha256):
                    _fetch(client, item, progress, bar)
    except OSError as error:
        raise UserError(
            f"Cannot write to {lock.parent} ({error}). Set SAGE_BENCH_CACHE to a writable folder."
        ) from error


def _client() -> httpx.Client:
    """httpx reads its proxies and certificates from the environment, and its errors name no variable."""
    # A byte range of a compressed reply would not continue the plain bytes that are on disk.
    headers = {"Accept-Encoding": "identity"}
    try:
        return httpx.Client(headers=headers, follow_redirects=True, timeout=TIMEOUT_SECONDS)
    except OSError as error:
        named = f"SSL_CERT_FILE is {os.environ.get('SSL_CERT_FILE')!r}"
        raise UserError(f"{named}, and no certificates can be read from it ({error}).") from error
    except (ValueError, httpx.InvalidURL) as error:
        # The error's own text may quote the proxy's password.
        raise UserError(
            f"A proxy setting cannot be read. Check {_proxy_variables()}: a proxy is written as "
            "SCHEME://HOST:PORT, where SCHEME is http, https, socks5 or socks5h."
        ) from error


def _proxy_variables() -> str:
    names = ("all_proxy", "https_proxy", "http_proxy", "no_proxy")
    return ", ".join(sorted(name for name, value in os.environ.items() if value and name.lower() in names))


def _fetch(client: httpx.Client, item: Download, progress: Progress, bar: TaskID) -> None:
    item.destination.parent.mkdir(parents=True, exist_ok=True)
    partial = item.destination.with_name(f"{item.destination.name}.part")
    for attempt in count(1):
        attempts, wait = ATTEMPTS, FIRST_WAIT_SECONDS * 2 ** (attempt - 1)
        try:
            _receive(client, item.url, partial, progress, bar)
        except httpx.HTTPStatusError as error:
            fault = f"the server answered {error.response.status_code}"
            attempts, asked = _attempts_for(error.response), _asked_wait(error.response)
            if asked > LONGEST_WAIT_SECONDS:
                fault += f" and asks for a wait of {asked:,.0f} seconds"
                break
            wait = max(wait, asked)
        except (httpx.RequestError, httpx.InvalidURL, SOCKSError) as error:
            fault = str(error).rstrip(".") or type(error).__name__
            if variables := _proxy_variables():
                fault += f" (proxy settings come from {variables})"
        else:
            if is_intact(partial, item.sha256):
                partial.replace(item.destination)
                return
            partial.unlink()
            fault, wait = f"what arrived does not have the SHA-256 {item.sha256}", 0
        if attempt >= attempts:
            break
        if wait:
            progress.console.out(f"{item.destination.name}: {fault}. Trying again in {wait:.0f} s.")
            time.sleep(wait)
    raise UserError(
        f"Could not download {item.url}: {fault}. Run the command again to go on from here. Without "
        "access to that host, set SAGE_BENCH_MIRROR to a mirror or SAGE_BENCH_DATA to a copy of the files."
    )


def _attempts_for(response: httpx.Response) -> int:
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS or "Retry-After" in response.headers:
        return BUSY_ATTEMPTS
    may_pass = response.is_server_error or response.status_code == httpx.codes.REQUEST_TIMEOUT
    return ATTEMPTS if may_pass else 1


def _asked_wait(response: httpx.Response) -> float:
    """`Retry-After` holds seconds or a date."""
    value = response.headers.get("Retry-After", "")
    if value.isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date else 0


def _receive(client: httpx.Client, url: str, partial: Path, progress: Progress, bar: TaskID) -> None:
    held = partial.stat().st_size if partial.exists() else 0
    with client.stream("GET", url, headers={"Range": f"bytes={held}-"} if held else {}) as response:
        if held and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing follows what is on disk; the checksum decides whether that is the file.
        response.raise_for_status()
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            held = 0
        length = response.headers.get("Content-Length")
        progress.update(bar, completed=held, total=held + int(length) if length else None)
        with partial.open("ab" if held else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                progress.advance(bar, len(chunk))
