"""Runs the chapters whose code or inputs have changed, and takes the rest from the cache."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import nbformat

from survbook.builder import kernel
from survbook.builder.edition import Edition
from survbook.builder.execute import Kernels
from survbook.builder.progress import Progress
from survbook.builder.shown_cells import prepare_to_publish, with_prose_of
from survbook.builder.source import Chapter
from survbook.core.errors import BuildError
from survbook.files.caching.fingerprint import fingerprint
from survbook.files.caching.store import Store, code_version, files_version
from survbook.files.reading.files import check_file
from survbook.files.study import FILES, read_study
from survbook.report.claims import BOOK, read_claims

# A second chapter keeps the cores busy while the first starts up or draws.
CHAPTERS_AT_ONCE = 2
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Inputs:
    """All that a chapter reads, other than its own cells and parameters, as the build found it."""

    def __init__(self, edition: Edition) -> None:
        self.study, self.beside = edition.study, edition.notebooks
        self.edition, self.parameters = edition, edition.parameters
        self.code, self.modules, self.data = self._versions()

    def check_unchanged(self) -> None:
        if self._versions() != (self.code, self.modules, self.data):
            raise BuildError("The data or the code changed during the build. Run it again.")

    def key(self, chapter: Chapter) -> str | None:
        """Changes with anything that could change the chapter's outputs."""
        code = [
            (cell.source, dict(cell.metadata).get("tags"))
            for cell in chapter.notebook.cells
            if cell.cell_type == "code"
        ]
        parameters = self.parameters[chapter.name]
        claims = read_claims(self.edition.root).by_id
        return fingerprint(
            self.code, self.modules, self.data, chapter.name, code, parameters, claims
        )

    def files_read(self, chapter: Chapter) -> str | None:
        """The version of the files that a chapter can read."""
        return fingerprint(self.modules, self.edition.reads_the_study(chapter) and self.data)

    def _named_files(self) -> Iterator[Path]:
        """Each study file that a parameter names, wherever it lies, and that study's data."""
        for chapter in self.edition.chapters:
            for value in self.parameters[chapter.name].values():
                is_study = str(value).endswith((".yml", ".yaml"))
                if is_study and not self.edition.reads_the_study(chapter):
                    yield (path := self.beside / str(value))
                    study = read_study(path)
                    yield from map(Path, filter(None, (getattr(study, name) for name in FILES)))

    def _versions(self) -> tuple[str, str, str | None]:
        study, data = self.study, []
        for file in filter(None, (getattr(study, name) for name in FILES)):
            check_file(path := Path(file))
            data.append(files_version(path.parent, [path]))
        if study.needs_its_file:
            options = vars(replace(study, only=[], title=None))
            data += [value for name, value in options.items() if name not in FILES]
        modules = (path for path in self.beside.rglob("*") if path.suffix not in (".ipynb", ".md"))
        named = "".join(files_version(each.parent, [each]) for each in self._named_files())
        return (
            code_version(presentation=True),
            files_version(self.beside, modules) + named,
            fingerprint(data, bool(study.srtr)),
        )


def run_chapters(
    chapters: list[Chapter],
    inputs: Inputs,
    folder: Path,
    store: Store,
    jobs: int,
    scheduler: str | None,
) -> list[Chapter]:
    """The chapters with their outputs, fit to publish. The first failure stops the others."""
    environment = dict.fromkeys(THREADS, "1") | {
        BOOK: str(inputs.edition.root),
        # A chapter may import a module that lies beside it.
        "PYTHONPATH": os.pathsep.join(filter(None, [str(inputs.beside), os.getenv("PYTHONPATH")])),
    }
    if any(inputs.beside.rglob("*.py")):
        environment["PYTHONDONTWRITEBYTECODE"] = "1"  # or Python would write into that folder
    keys = {chapter.name: inputs.key(chapter) for chapter in chapters}
    finished = {name: store.get(key) for name, key in keys.items()}
    at_once = min(jobs, CHAPTERS_AT_ONCE)
    # Workers are slow to start, so chapters that are many or brief only get their share of them.
    is_brief = inputs.study.quick and not inputs.study.has_own_cohort
    are_many = list(finished.values()).count(None) > 2 * at_once
    workers = jobs // at_once if is_brief or are_many else jobs
    running = {"cache": str(store.folder.parent), "jobs": workers, "scheduler": scheduler}
    kernels, progress = Kernels(folder), Progress(len(chapters))

    def run(chapter: Chapter) -> Chapter:
        if stored := finished[chapter.name]:
            executed = nbformat.from_dict(json.loads(stored))
        else:
            parameters = inputs.parameters[chapter.name]
            settings = json.dumps(running | {"files": inputs.files_read(chapter)})
            variables = environment | {kernel.SETTINGS: settings}
            progress.start(chapter.name)
            # As in JupyterLab, a chapter finds its files from its own folder.
            cwd = folder if inputs.edition.reads_the_study(chapter) else inputs.beside
            executed = kernels.run(chapter, parameters, variables, cwd)
            inputs.check_unchanged()
            store.put(keys[chapter.name], json.dumps(executed).encode())
        notebook = with_prose_of(chapter, executed)
        warnings = prepare_to_publish(notebook, inputs.study.quick)
        progress.finish(chapter.name, [] if stored else warnings)
        return Chapter(chapter.name, notebook)

    with ThreadPoolExecutor(at_once) as pool:
        # Started late, the longest chapter would end alone, with cores to spare.
        queue = sorted(chapters, key=lambda chapter: not chapter.settings.get("start_first"))
        futures = {chapter.name: pool.submit(run, chapter) for chapter in queue}
        try:
            waiting = set(futures.values())
            while waiting:
                # On Windows, Ctrl+C does not end a wait that has no timeout.
                done, waiting = wait(waiting, timeout=1, return_when="FIRST_EXCEPTION")
                for each in done:
                    each.result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            kernels.stop()
            raise
        finally:
            progress.bar.close()
    return [futures[chapter.name].result() for chapter in chapters]
