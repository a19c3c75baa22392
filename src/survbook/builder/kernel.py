"""What a build installs in each chapter's kernel: its jobs, its cluster and its stored results."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from joblib import parallel_config

from survbook.builder import startup
from survbook.builder.cluster import connect
from survbook.files.caching.runner import StoringRunner
from survbook.validation import parallel

# The environment variable that holds BuildRunner's arguments, as JSON.
SETTINGS = "SURVBOOK_KERNEL"


def load_ipython_extension(shell: Any) -> None:
    startup.shorten()
    parallel.reuse_memory()
    parallel.runner = BuildRunner(**json.loads(os.environ[SETTINGS]))


class BuildRunner(StoringRunner):
    """A build's cache lies with its results, so it may hold those of a private file too."""

    shows_progress, takes_private = False, True

    def __init__(self, cache: str, files: str | None, jobs: int, scheduler: str | None) -> None:
        super().__init__(Path(cache), files)
        self.jobs, self.scheduler = jobs, scheduler

    @contextmanager
    def workers(self, jobs: int | None) -> Iterator[None]:
        if self.scheduler:
            with connect(self.scheduler).as_current(), parallel_config("dask", n_jobs=-1):
                yield
        else:
            with super().workers(jobs or self.jobs):
                yield

    def runs_here(self) -> bool:
        return not self.scheduler and super().runs_here()
