"""The connection to a Dask cluster."""

from functools import cache
from typing import Any

from survbook.core.errors import InputError
from survbook.files.caching.store import code_version

SECONDS_TO_CONNECT, SECONDS_FOR_A_WORKER = 4, 15


@cache
def connect(address: str) -> Any:
    """A client of the scheduler, whose workers are known to run this very code on one thread."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install distributed.") from error
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
    except TimeoutError as error:
        raise InputError(f"The scheduler at {address!r} has no workers.") from error
    if set(client.run(code_version, on_error="return").values()) != {code_version()}:
        raise InputError("Every worker needs the same version of survbook as this one.")
    # Warnings and thread limits belong to a whole process, so two fits cannot share one.
    if max(client.nthreads().values()) > 1:
        raise InputError("Start the workers with --nthreads 1, and --nworkers for each core.")
    return client
