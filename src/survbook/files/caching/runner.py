"""Keeps the results of `parallel_map`, and uses them while all that they rest on is unchanged."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from IPython import get_ipython

from survbook.core.cohort import Cohort
from survbook.files.caching.fingerprint import fingerprint
from survbook.files.caching.store import Store, computing_files, edited_since_start, is_library
from survbook.files.paths import PACKAGE
from survbook.validation import parallel

_sources: ContextVar[list[Any] | None] = ContextVar("sources", default=None)


class StoringRunner(parallel.Runner):
    """Stores each result as it arrives. `files` is the version of the modules' own files."""

    takes_private = False

    def __init__(self, folder: Path, files: str | None = None) -> None:
        self.store, self.files = Store(folder), files
        self.times_asked: Counter[tuple[int, str]] = Counter()

    def run(
        self, function: Callable[[Any], Any], items: dict[int, Any], jobs: int | None, label: str
    ) -> Iterator[tuple[int, bytes]]:
        is_private = Cohort.any_private and not self.takes_private
        # After an edit, a new worker would run other code than this process does.
        is_usable = not (is_private or edited_since_start(computing_files()))
        work = fingerprint(self.files, function) if is_usable else None
        keys = {position: self._key(work, item) for position, item in items.items()}
        waiting = {}
        for position, item in items.items():
            if stored := self.store.get(keys[position]):
                yield position, stored
            else:
                waiting[position] = item
        for position, result, reads in self.dispatch(_watched, function, waiting, jobs, label):
            if not reads:  # what a call reads for itself is not in its key
                self.store.put(keys[position], result)
            yield position, result

    def _key(self, work: str | None, item: Any) -> str | None:
        """A call that one cell repeats gets its own key, since without a seed it would differ."""
        if not (call := work and fingerprint(work, item)):
            return None
        asked = getattr(get_ipython(), "execution_count", 0), call
        self.times_asked[asked] += 1
        return f"{call}-{self.times_asked[asked]}"


def _watched(*arguments: Any) -> tuple[int, bytes, bool]:
    """The result of `parallel.call`, and whether it opened any data."""
    _listen()
    token = _sources.set(sources := list[Any]())
    try:
        position, result = parallel.call(*arguments)
    finally:
        _sources.reset(token)
    return position, result, any(map(_is_data, sources))


@cache  # a hook cannot be removed, so each process adds one
def _listen() -> None:
    def note(event: str, details: tuple[Any, ...]) -> None:
        opens = event in ("open", "sqlite3.connect", "urllib.Request")
        if opens and (sources := _sources.get()) is not None:
            sources.append(details[0])

    sys.addaudithook(note)


def _is_data(source: Any) -> bool:
    if isinstance(source, int):  # a file that is already open
        return False
    path = Path(os.fsdecode(source))
    is_installed = is_library(path) or path.is_relative_to(PACKAGE) or str(path) in sys.path
    is_system = path.parts[1:2] in [("proc",), ("sys",), ("dev",)]
    return not (is_installed or is_system or path.suffix == ".py" or "__pycache__" in path.parts)
