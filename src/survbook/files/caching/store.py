"""Results on disk, in a folder named after the versions of the code and the libraries."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from survbook.files.paths import PACKAGE

# Changing how results look, or how the book is built, changes no fit.
PRESENTATION = ("report", "builder", "cli.py", "_book")
STARTED = time.time()


class Store:
    """One file per key. A file is whole or absent, and one that fails its checksum is absent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / computation_version()

    def get(self, key: str | None) -> bytes | None:
        with suppress(OSError):
            content = (self.folder / key).read_bytes() if key else b""
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return content[32:]
        return None

    def put(self, key: str | None, content: bytes) -> None:
        if key is None:
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=self.folder, suffix=".draft")
        try:
            with open(handle, "wb") as file:
                file.write(hashlib.sha256(content).digest() + content)
            os.replace(draft, self.folder / key)
        finally:
            Path(draft).unlink(missing_ok=True)

    def remove_outdated(self) -> None:
        """Remove what other versions of the code stored, and nothing else that lies beside it."""
        for other in set(self.folder.parent.glob("[0-9a-f]" * 16)) - {self.folder}:
            shutil.rmtree(other, ignore_errors=True)


def files_version(root: Path, paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def edited_since_start(paths: Iterable[Path]) -> bool:
    """Whether this process may have loaded an earlier version of any of these files."""
    return any(not path.exists() or STARTED < path.stat().st_mtime <= time.time() for path in paths)


def is_library(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _package_files(skipped: Iterable[str]) -> list[Path]:
    tops = (top for top in PACKAGE.iterdir() if top.name not in skipped)
    files = (path for top in tops for path in (top, *top.rglob("*")))
    return [path for path in files if path.is_file() and "__pycache__" not in path.parts]


@cache
def computing_files() -> list[Path]:
    return _package_files(PRESENTATION)


def code_version(presentation: bool = False) -> str:
    return files_version(PACKAGE, _package_files(["_book"] if presentation else PRESENTATION))


@cache
def computation_version() -> str:
    """Changes with the code that computes, with Python, and with any installed library."""
    libraries = sorted(
        {
            path.name
            for folder in sys.path
            if "-packages" in folder
            for path in Path(folder).glob("*-info")
        }
    )
    return hashlib.sha256(repr((code_version(), sys.version, libraries)).encode()).hexdigest()[:16]
