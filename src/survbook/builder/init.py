"""Writes an editable copy of the book, or a course's own edition of it."""

import json
import re
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

import nbformat
import yaml

from survbook.builder import assignments
from survbook.builder.contents import MANUAL, Contents
from survbook.builder.exercises import check_files, exercises_of, for_students
from survbook.builder.locate import OWN_BOOK, book_to_copy
from survbook.builder.own_cohort import DATA, on_own_cohort
from survbook.builder.project import write_project
from survbook.builder.source import Chapter, read_chapters, select
from survbook.core.errors import InputError
from survbook.files.study import Study
from survbook.report import markup

CONTENTS_NOTE = (
    "# A build has only the pages that are listed here. The manual's are in book/guide/.\n"
)


ENVIRONMENT = """\
# This copy was made by survbook {version}, whose source is in the archive below.
# Binder reads this file, and so does `conda env create -f environment.yml`.
name: survbook
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - pip:
      - nbgrader
      - ./survbook-{version}.zip
"""


class _IndentedLists(yaml.SafeDumper):
    """Lays the contents out as the book's own are, so that a line can be copied from there."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def init(folder: Path, study: Study, student: bool = False, nbgrader: bool = False) -> None:
    """Copy the book's source into `folder`. If any file there is in the way, nothing is written."""
    root = book_to_copy()
    contents, everything = Contents(root), read_chapters(root)
    chapters = select(everything, study.only)
    pages = contents.pages_without([each.name for each in everything if each not in chapters])
    files = {name: (root / name).read_bytes() for name in contents.files_for(pages)}
    files |= _environment()
    if study.has_own_cohort:
        chapters, data = on_own_cohort(study, root, chapters)
        files |= data | {_file(each): _as_text(each.notebook).encode() for each in chapters}
    elif study.horizon or study.drop:
        raise InputError("--horizon and --drop need --cohort or --data.")

    texts: dict[Path, str] = {}
    if study.only:
        kept = contents.limited_to([name for name in pages if not name.startswith(MANUAL)])
        toc = yaml.dump(kept, Dumper=_IndentedLists, sort_keys=False, allow_unicode=True)
        texts[Path("_toc.yml")] = CONTENTS_NOTE + toc
    if study.title is not None:
        texts |= _titled(root, pages[contents.front], study.title)
    if student or nbgrader:
        # With --nbgrader, the self-checks are the hidden tests, so the book has none.
        texts |= _student_edition(files, with_checks=student)
    if nbgrader:
        files |= _course_source(chapters, files)
    _write(folder, files | {name: text.encode() for name, text in texts.items()})


def _file(chapter: Chapter) -> Path:
    return Path("notebooks", f"{chapter.name}.ipynb")


def _environment() -> dict[Path, bytes]:
    """No package index has survbook, so the copy carries it."""
    number, archive = version("survbook"), BytesIO()
    write_project(OWN_BOOK, archive)
    return {
        Path("environment.yml"): ENVIRONMENT.format(version=number).encode(),
        Path(f"survbook-{number}.zip"): archive.getvalue(),
    }


def _titled(root: Path, front: Path, title: str) -> dict[Path, str]:
    if not (title := " ".join(title.split())):
        raise InputError("--title needs some text, such as --title 'Survival analysis'.")
    settings = (root / "_config.yml").read_text("utf-8")
    others = re.sub(r"(?m)^title:.*\n(?:[ \t]+.*\n)*", "", settings)
    texts = {Path("_config.yml"): f"title: {json.dumps(title, ensure_ascii=False)}\n{others}"}
    if front.suffix == ".md":
        heading, page = f"# {markup.text(title)}", (root / front).read_text("utf-8")
        texts[front] = re.sub(r"(?m)^# .*", lambda _: heading, page, count=1)
    return texts


def _student_edition(files: dict[Path, bytes], with_checks: bool) -> dict[Path, str]:
    texts = {}
    for page in (page for page in files if page.suffix == ".ipynb"):
        chapter = Chapter(page.stem, nbformat.reads(files[page].decode(), as_version=4))
        texts[page] = _as_text(for_students(chapter, with_checks))
        if with_checks:
            texts |= {page.parent / file: code for file, code in check_files(chapter).items()}
    return texts


def _course_source(chapters: list[Chapter], files: dict[Path, bytes]) -> dict[Path, bytes]:
    """An assignment for each chapter, with the data and modules that lie beside the notebooks."""
    if not (marked := list(filter(exercises_of, chapters))):
        raise InputError(
            "These chapters have no solution with a self-check, so there is nothing to mark. "
            "If this is a student edition, run the command from outside its folder."
        )
    beside = [name for name in files if DATA in name.parents or name.match("notebooks/*.py")]
    source = {Path("nbgrader_config.py"): assignments.CONFIG.encode()}
    for chapter in marked:
        folder = Path("source", chapter.name)
        source[folder / _file(chapter).name] = _as_text(assignments.assignment(chapter)).encode()
        source |= {folder / name.relative_to("notebooks"): files[name] for name in beside}
    return source


def _as_text(notebook: nbformat.NotebookNode) -> str:
    return f"{nbformat.writes(nbformat.from_dict(notebook))}\n"


def _write(folder: Path, files: dict[Path, bytes]) -> None:
    for name, content in files.items():
        target = folder / name
        blocked = any(parent.exists() and not parent.is_dir() for parent in target.parents)
        if (
            blocked
            or target.is_symlink()
            or (target.exists() and (target.is_dir() or target.read_bytes() != content))
        ):
            raise InputError(
                f"{target} is in the way, so nothing was written. Choose another folder."
            )
    for name, content in files.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
