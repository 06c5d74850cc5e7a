"""Where a public source's files are, and how they get there."""

import os
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

from sage_bench.cache import cache_dir
from sage_bench.datasets.sources.registry import describe
from sage_bench.datasets.sources.transfer import Download, fetch_all, is_intact
from sage_bench.errors import UserError

UPSTREAM = "https://raw.githubusercontent.com"


class Manifest(BaseModel):
    """`files` maps each path in the GitHub repository `repo` to its SHA-256 at `commit`."""

    repo: str
    commit: str
    licence: str
    files: dict[str, str]


def read_manifest(name: str) -> Manifest:
    resource = files("sage_bench.datasets.sources") / "manifests" / f"{describe(name).folder}.json"
    if not resource.is_file():
        raise UserError(f"The source {name!r} comes through Hugging Face `datasets` and has no folder.")
    return Manifest.model_validate_json(resource.read_bytes())


def upstream_url(repo: str, commit: str, path: str) -> str:
    """The address of a file on GitHub, or on the mirror that `SAGE_BENCH_MIRROR` names."""
    base = os.environ.get("SAGE_BENCH_MIRROR") or UPSTREAM
    return f"{base.rstrip('/')}/{repo}/{commit}/{quote(path)}"


def fetch_file(url: str, destination: Path, sha256: str) -> Path:
    """Download `url`, unless `destination` already holds the right bytes."""
    fetch_all([Download(url, destination, sha256)], destination.with_name(f"{destination.name}.lock"))
    return destination


def supplied_folder(name: str) -> Path | None:
    """The source's folder under `SAGE_BENCH_DATA`, if there is one. It is never written to."""
    root = os.environ.get("SAGE_BENCH_DATA")
    if not root:
        return None
    if not Path(root).expanduser().is_dir():
        raise UserError(f"SAGE_BENCH_DATA is {root!r}, which is not a folder.")
    folder = Path(root).expanduser() / describe(name).folder
    return folder if folder.is_dir() else None


def is_on_disk(name: str) -> bool:
    """Whether `source_folder` would download nothing."""
    if supplied_folder(name):
        return True
    cached = cache_dir() / describe(name).folder
    return all(is_intact(cached / path, sha256) for path, sha256 in read_manifest(name).files.items())


def source_folder(name: str) -> Path:
    """A folder with every file of the source at its upstream path, each checked by SHA-256.

    It is the one under `SAGE_BENCH_DATA` if that exists. Otherwise it is in the cache, where missing and
    damaged files are downloaded first.
    """
    manifest = read_manifest(name)
    if supplied := supplied_folder(name):
        for path, sha256 in manifest.files.items():
            if not is_intact(supplied / path, sha256):
                fault = "does not have the expected SHA-256" if (supplied / path).exists() else "is missing"
                raise UserError(
                    f"{supplied / path} {fault}. Restore it from {manifest.repo} at commit "
                    f"{manifest.commit}, or unset SAGE_BENCH_DATA to download the source into the cache."
                )
        return supplied
    cached = cache_dir() / describe(name).folder
    downloads = [
        Download(upstream_url(manifest.repo, manifest.commit, path), cached / path, sha256)
        for path, sha256 in manifest.files.items()
    ]
    fetch_all(downloads, cached.with_suffix(".lock"))
    return cached


def licence_text(name: str) -> str:
    """The upstream licence file. Where there is none, the README states the licence."""
    paths = read_manifest(name).files
    path = next((path for path in paths if Path(path).stem == "LICENSE"), "README.md")
    return (source_folder(name) / path).read_text(encoding="utf-8")
