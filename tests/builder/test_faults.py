"""Real builds that are repeated, killed, doubled, starved of disk and sent to a cluster."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from survbook.cli import main
from survbook.files.paths import PACKAGE

# It lies beside the notebook, and logs each fit as a folder, since a call that opens a file is
# never stored.
SLOW_MODEL = """
import os, tempfile, time
import survbook as sb

class SlowCox(sb.Cox):
    def _fit(self, Z, y):
        tempfile.mkdtemp(prefix=f"{time.time_ns()}-{os.getpid()}-", dir=os.environ["FIT_LOG"])
        if os.path.exists(os.environ["FIT_BRAKE"]):
            time.sleep(0.08)
        super()._fit(Z, y)
"""
EXPERIMENT = """
import survbook as sb
import slow_model
from survbook.report import page
class SlowCox(slow_model.SlowCox):
    pass
data = sb.load_cohort(cohort)
sb.parallel_map(lambda model: model.fit(data.X, data.y), [SlowCox()])
splits = sb.splits.holdouts(data.y, repeats, seed=seed)
scores = sb.evaluate({"Cox": SlowCox()}, data.X, data.y, splits, 180)
"""
SHOW = 'page.table(scores, "scores", "First caption.")'
FITS = 101


class Book:
    def __init__(self, root):
        self.root, self.log, self.brake = root, root / "fits", root / "brake"
        (root / "notebooks/slow_model.py").write_text(SLOW_MODEL)
        self.log.mkdir()
        self.environment = os.environ | {
            "FIT_LOG": str(self.log),
            "FIT_BRAKE": str(self.brake),
            "PYTHONPATH": os.pathsep.join([str(root / "notebooks"), str(PACKAGE.parent)]),
        }

    def start(self, *arguments, module="survbook", before=()):
        command = [*before, sys.executable, "-m", module, *map(str, arguments)]
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.root, env=self.environment, **options)

    def build(self, *arguments):
        process = self.start("build", *arguments)
        said = process.communicate(timeout=180)[1]
        assert process.returncode == 0, said
        return said

    @contextmanager
    def slow_fits(self):
        """Gives a test the time to step in while the fits are under way."""
        self.brake.touch()
        yield
        self.brake.unlink()

    def fits(self):
        """The process of each fit, in order."""
        return [name.split("-")[1] for name in sorted(os.listdir(self.log))]

    def wait_for_fits(self, count):
        deadline = time.monotonic() + 120
        while len(self.fits()) < count:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def contents(self, out="_build"):
        files = (
            path for name in ("html", "results") for path in (self.root / out / name).rglob("*")
        )
        return {path: path.read_bytes() for path in files if path.is_file()}

    def scores(self, out="_build"):
        return (self.root / out / "results/scores.csv").read_text()

    def edit(self, old, new):
        path = self.root / "notebooks/01_demo.ipynb"
        path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def book(small_book):
    return Book(small_book(EXPERIMENT, SHOW))


def kill_tree(pid):
    with suppress(psutil.NoSuchProcess):
        for each in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


@pytest.mark.slow
def test_rebuilds_refit_nothing_and_a_killed_build_resumes(book):
    assert "[1/1] 01_demo" in book.build()
    page = book.root / "_build/html/notebooks/01_demo.html"
    assert not (book.root / "notebooks/__pycache__").exists()
    unbroken, stamp = book.scores(), page.stat().st_mtime_ns
    assert "unchanged" in book.build() and page.stat().st_mtime_ns == stamp
    book.edit("First caption", "Second caption")
    book.build()
    assert "Second caption" in page.read_text() and len(book.fits()) == FITS

    # Another seed's book is the last good one when the cache is lost and a build is killed.
    book.build("--seed", 1, "-p", "repeats", 2)
    for entry in (book.root / "_build/.survbook/cache").glob("*/*"):
        entry.write_bytes(b"damaged")
    good, before = book.contents(), len(book.fits())
    with book.slow_fits():
        killed = book.start("build")
        book.wait_for_fits(before + 65)
        kill_tree(killed.pid)
        killed.communicate()
    assert book.contents() == good
    before = len(book.fits())
    book.build()
    assert book.scores() == unbroken and 0 < len(book.fits()) - before <= 60


@pytest.mark.slow
def test_two_builds_into_one_folder_take_turns(book):
    builds = [book.start("build", "--seed", seed, "-p", "repeats", 2) for seed in (1, 2)]
    said = [each.communicate(timeout=180)[1] for each in builds]
    assert [each.returncode for each in builds] == [0, 0]
    last = 1 + ("Waiting" in said[1])
    assert f"seed: {last}" in (book.root / "_build/study.yml").read_text()
    both = book.contents()
    assert "unchanged" in book.build("--seed", last, "-p", "repeats", 2)
    assert book.contents() == both


def test_an_interrupt_ends_the_kernels(book):
    with book.slow_fits():
        build = book.start("build")
        book.wait_for_fits(5)
        family = psutil.Process(build.pid).children(recursive=True)
        build.send_signal(signal.SIGTERM)
        assert "Interrupted" in build.communicate(timeout=60)[1] and build.returncode == 1
        alive = psutil.wait_procs(family, timeout=3)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


# These are too small for the cache, and for the site.
@pytest.mark.parametrize("size", ["8k", pytest.param("1m", marks=pytest.mark.slow)])
def test_a_full_disk_gives_a_clear_error(book, size):
    (book.root / "small").mkdir()
    mount = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none small && "$@"', "-"]
    if sys.platform != "linux" or subprocess.run([*mount, "true"], cwd=book.root).returncode:
        pytest.skip("this system cannot mount a small private disk")
    build = book.start("build", "--out", "small", "-p", "repeats", 2, before=mount)
    said = build.communicate(timeout=180)[1]
    assert build.returncode == 1 and "disk is full" in said and "Traceback" not in said


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_though_it_loses_a_worker(book):
    address, local = (
        f"tcp://127.0.0.1:{free_port()}",
        ["--dashboard-address", "127.0.0.1:0", "--no-dashboard"],
    )
    cluster = [book.start("scheduler", "--host", address, *local, module="dask")]
    for _ in range(2):
        options = ["--host", "127.0.0.1", "--nthreads", 1, "--no-nanny", *local]
        cluster.append(book.start("worker", address, *options, module="dask"))
    try:
        book.build("--out", "local", "--jobs", 1)
        with book.slow_fits():
            remote = book.start("build", "--scheduler", address)
            book.wait_for_fits(FITS + 25)
            cluster[1].kill()
        said = remote.communicate(timeout=180)[1]
        assert remote.returncode == 0, said
        assert set(book.fits()[FITS:]) == {str(worker.pid) for worker in cluster[1:]}
        assert book.scores() == book.scores("local")
    finally:
        for each in cluster:
            kill_tree(each.pid)
            each.communicate()


def test_an_unreachable_scheduler_is_named(book, monkeypatch, capsys):
    monkeypatch.setattr("survbook.builder.cluster.SECONDS_TO_CONNECT", 0.2)
    monkeypatch.setenv("FIT_LOG", str(book.log))
    monkeypatch.chdir(book.root)
    assert main(["build", "--scheduler", f"tcp://127.0.0.1:{free_port()}"]) == 2
    assert "No Dask scheduler answers" in capsys.readouterr().err and not book.fits()
