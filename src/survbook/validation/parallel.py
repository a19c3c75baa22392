"""Runs independent pieces of work on every core, with the same results on any number of them."""

import gc
import io
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import cloudpickle
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from scipy import special
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

PROGRESS = "{desc}: {percentage:.0f}%, about {remaining} left"

_inside_a_call = ContextVar("inside_a_call", default=False)


def parallel_map(
    function: Callable[[Any], Any],
    items: Iterable[Any],
    jobs: int | None = None,
    label: str = "Fitting",
) -> list[Any]:
    """The list of `function(item)` for each item, computed in worker processes.

    Parameters
    ----------
    function
        May be defined in a notebook, and may use the notebook's variables and classes.
    items
        One for each call.
    jobs
        Worker processes; by default the build's `--jobs`, or one per core outside a build.
    label
        Shown beside the progress.

    Returns
    -------
    list
        The results, in the order of `items`.

    Notes
    -----
    Each call works on its own copy of the item and of the variables that the function uses. It
    must therefore return what it finds, and take any random numbers from a seed of its own.
    Its warnings are repeated here. A chapter stores each result, and reuses it for as long as the
    function's code, those variables and the item stay the same. A call that opens a file of yours
    is not stored.
    """
    if _inside_a_call.get():  # the other cores are already busy
        return [function(item) for item in items]
    waiting = dict(enumerate(items))
    finished = dict(runner.run(function, waiting, jobs, label))
    results = []
    for position in waiting:
        result, caught = _unpack(finished.pop(position))
        results.append(result)
        for warning in caught:
            warnings.warn_explicit(*warning)
    return results


class Runner:
    """Decides where the calls run."""

    shows_progress = True

    def run(
        self, function: Callable[[Any], Any], items: dict[int, Any], jobs: int | None, label: str
    ) -> Iterator[tuple[int, bytes]]:
        """Each item's position with its packed result, as soon as that is ready."""
        return self.dispatch(call, function, items, jobs, label)

    def dispatch(
        self,
        caller: Callable[..., Any],
        function: Callable[[Any], Any],
        items: dict[int, Any],
        jobs: int | None,
        label: str,
    ) -> Iterator[Any]:
        """What `caller`, which takes the arguments of `call`, returns for each item."""
        if not items:
            return
        classes = _notebook_classes()
        with self.workers(1 if len(items) == 1 else jobs):
            # A worker needs a copy of the notebook's classes, but this process has the originals.
            pack = partial(_pack, by_name=classes if self.runs_here() else set())
            work = pack(function)
            # With the data inside the callable, a cluster can redo the work of a lost worker.
            calls = (
                delayed(partial(caller, position, work, pack(item), classes))()
                for position, item in items.items()
            )
            yield from tqdm(
                Parallel(return_as="generator_unordered", batch_size=1)(calls),
                desc=label,
                disable=not self.shows_progress,
                # JupyterLab leaves a red box wherever the standard error was written to.
                file=sys.stdout if "ipykernel" in sys.modules else sys.stderr,
                total=len(items),
                leave=False,
                bar_format=PROGRESS,
                delay=2,
                mininterval=1,
                smoothing=0,
            )

    def workers(self, jobs: int | None) -> AbstractContextManager[Any]:
        # The timeout also ends the workers of a process that was killed.
        return parallel_config(
            "loky", n_jobs=jobs or -1, idle_worker_timeout=40, initializer=_prepare_worker
        )

    def runs_here(self) -> bool:
        return effective_n_jobs(None) == 1


# A chapter or a build puts its own here, which stores the results.
runner = Runner()


def reuse_memory() -> None:
    """Once it has freed a block this large, Linux keeps the memory of smaller arrays for reuse."""
    np.empty(32_000_000, dtype=np.uint8)


def _prepare_worker() -> None:
    reuse_memory()
    _thread_pools()
    gc.freeze()  # the libraries stay loaded, so the garbage collector need not search them


def call(position: int, function: bytes, item: bytes, classes: set[str]) -> tuple[int, bytes]:
    work, argument = _unpack(function), _unpack(item)
    token = _inside_a_call.set(True)
    try:
        # Threads would fight the other workers, and change the order of floating-point sums.
        with (
            _thread_pools().limit(limits=1),
            warnings.catch_warnings(record=True, action="always") as caught,
        ):
            result = work(argument)
    finally:
        _inside_a_call.reset(token)
    warned = ((str(each.message), each.category, each.filename, each.lineno) for each in caught)
    return position, _pack((result, list(dict.fromkeys(warned))), classes)


def _notebook_classes() -> set[str]:
    names = vars(sys.modules["__main__"])
    return {name for name, value in names.items() if _notebook_name(value) == name}


def _notebook_name(value: Any) -> str | None:
    return value.__name__ if isinstance(value, type) and value.__module__ == "__main__" else None


def _pack(value: Any, by_name: set[str]) -> bytes:
    """Pickle a value with the notebook code that it needs, except the classes in `by_name`.

    Loading a copy of a class would overwrite the notebook's own, or make a second one beside it.
    """

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> str | None:
            return name if (name := _notebook_name(value)) in by_name else None

        def reducer_override(self, value: Any) -> Any:
            # SciPy's ufuncs name no module, so pickle may take the notebook for their home.
            if isinstance(value, np.ufunc) and value is vars(special).get(name := value.__name__):
                return _special_function, (name,)
            return super().reducer_override(value)

    packed = io.BytesIO()
    Packer(packed).dump(value)
    return packed.getvalue()


def _special_function(name: str) -> np.ufunc:
    return getattr(special, name)


def _unpack(packed: bytes) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, name: str) -> type:
            return getattr(sys.modules["__main__"], name)

    return Unpacker(io.BytesIO(packed)).load()


@cache
def _thread_pools() -> ThreadpoolController:
    import xgboost  # noqa: F401  (a pool must be loaded before it can be limited)

    return ThreadpoolController()
