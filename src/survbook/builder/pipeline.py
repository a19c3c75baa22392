"""The build, from a study's options to the published book."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from joblib import cpu_count
from sphinx.util.console import strip_colors

from survbook.builder.checks import check_study
from survbook.builder.cluster import connect
from survbook.builder.contents import Contents
from survbook.builder.edition import Edition
from survbook.builder.extension import PAGES, SITE, STAGE
from survbook.builder.figure_files import write_charts, write_figures
from survbook.builder.locate import FRESH_COPY, book_root
from survbook.builder.pdf import find_browser, write_pdf
from survbook.builder.publish import STUDY, check_room, is_current, publish
from survbook.builder.results import write_results
from survbook.builder.schedule import Inputs, run_chapters
from survbook.builder.site import write_extras, write_site
from survbook.builder.source import Chapter
from survbook.cohorts.load import cohort_of
from survbook.core.errors import BuildError, InputError
from survbook.files.caching.store import Store, files_version
from survbook.files.study import Study
from survbook.report.claims import read_claims

EXTENSION = "survbook.builder.extension"


def build(
    study: Study,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    root: Path | None = None,
    config: Path | None = None,
    pdf: bool = False,
) -> Path:
    """Run the chapters and publish the book under `out`. Returns its front page."""
    root, jobs = root or book_root(config, out), cpu_count() if jobs in (None, -1) else jobs
    if jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}.")
    if any(out.resolve().is_relative_to((root / name).resolve()) for name in ("book", "notebooks")):
        raise InputError(
            f"{out.resolve()} lies among the book's source files. "
            f"Run the build in {root}, or choose another --out."
        )
    browser = find_browser() if pdf else ""
    edition = Edition(study, root, cohort_of(study))
    if EXTENSION not in (edition.root / "_config.yml").read_text("utf-8"):
        raise InputError(
            f"{edition.root / '_config.yml'} must list {EXTENSION} under sphinx.extra_extensions. "
            f"To see how, {FRESH_COPY}."
        )
    inputs = Inputs(edition)
    if edition.is_report or edition.on_the_cohort:
        check_study(study, edition.cohort)
    # A study file that the user wrote and passed stands as the record of the build.
    describe = not (
        config and config.resolve() == (out / STUDY).resolve() and not Study.wrote(config)
    )
    expected = [f"notebooks/{chapter.name}.ipynb" for chapter in edition.chapters]
    check_room(out, [*expected, "html/index.html", *[STUDY] * describe])
    if scheduler:
        connect(scheduler)

    what = "report" if edition.is_report else "book"
    print(f"Building the {what} in {edition.root}", file=sys.stderr)
    with _workplace(out) as (stage, store):
        executed = _run(edition, inputs, out, stage, store, jobs, scheduler)
        contents = Contents(edition.root)
        made = [stage / STUDY, stage / SITE, *(stage / PAGES).rglob("*")]
        source = [edition.root / name for name in contents.used_by(contents.pages)]
        version = files_version(stage, made) + files_version(edition.root, source)
        version += files_version(root, root.glob("book/_static/*"))  # the report's too
        version += inputs.code + store.folder.name + "pdf" * pdf
        if not describe:
            (stage / STUDY).unlink()
        if not (is_current(out, version) and (out / STUDY).exists()):
            print("Writing the site, which is the last step.", file=sys.stderr)
            write_charts(executed, stage / "figures", stage / "notebooks")
            write_extras(edition, executed, stage)
            _jupyter_book(edition.root, stage)
            if pdf:
                write_pdf(stage / "html", contents.front, browser)
            publish(stage, out, version)
    return out / "html" / "index.html"


@contextmanager
def run_for_sphinx(root: Path, out: Path) -> Iterator[Path]:
    """The stage of the default study, on which `jupyter-book build` writes the site."""
    study = Study()
    edition = Edition(study, root, cohort_of(study))
    check_room(out, [STUDY, *(f"notebooks/{each.name}.ipynb" for each in edition.chapters)])
    with _workplace(out) as (stage, store):
        executed = _run(edition, Inputs(edition), out, stage, store, cpu_count(), None)
        write_charts(executed, stage / "figures", stage / "notebooks")
        write_extras(edition, executed, stage)
        yield stage
        publish(stage, out, source_version="")


def _run(
    edition: Edition,
    inputs: Inputs,
    out: Path,
    stage: Path,
    store: Store,
    jobs: int,
    scheduler: str | None,
) -> list[Chapter]:
    """Run the chapters, and put their notebooks, tables, figures and pages on the stage."""
    (stage / STUDY).write_text(edition.study.to_yaml(stage), "utf-8")
    executed = run_chapters(edition.chapters, inputs, stage / "notebooks", store, jobs, scheduler)
    (stage / STUDY).write_text(edition.study.to_yaml(out), "utf-8")
    write_figures(executed, stage / "figures")
    write_results(executed, read_claims(edition.root), stage)
    write_site(edition, executed, stage)
    return executed


def _jupyter_book(root: Path, stage: Path) -> None:
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--path-output", ".", "--warningiserror", "--keep-going", "--quiet"]
    done = subprocess.run(
        [*command, root.resolve(), *options],
        cwd=stage,
        capture_output=True,
        env=os.environ | {"PYTHONUTF8": "1", STAGE: str(stage)},
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise BuildError(f"Jupyter Book failed.\n{strip_colors(done.stderr).strip()}")


@contextmanager
def _workplace(out: Path) -> Iterator[tuple[Path, Store]]:
    """An empty stage and the cache, for one build at a time."""
    private = out.resolve() / ".survbook"
    stage, store = private / "stage", Store(private / "cache")
    with _lock(private):
        shutil.rmtree(stage, ignore_errors=True)
        # Windows keeps a folder in which a killed build's worker still runs.
        stage.mkdir(mode=0o700, exist_ok=True)  # the user may have closed results/ to others
        (stage / "notebooks").mkdir(exist_ok=True)
        try:
            yield stage, store
        finally:
            shutil.rmtree(stage, ignore_errors=True)
        store.remove_outdated()


def _lock(private: Path) -> FileLock:
    private.mkdir(parents=True, exist_ok=True)
    lock = FileLock(private / "lock")
    try:
        with lock.acquire(timeout=0):
            pass
    except Timeout:
        print("Waiting for another build in this folder to end.", file=sys.stderr)
    return lock
