"""The book's source: its notebooks, their parameters, and the cells that a study keeps."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from survbook.builder.contents import Contents
from survbook.core.errors import InputError, unknown


@dataclass(frozen=True)
class Chapter:
    name: str
    notebook: nbformat.NotebookNode

    @property
    def title(self) -> str:
        return self.notebook.cells[0].source.partition("\n")[0].lstrip("# ")

    @property
    def defaults(self) -> dict[str, Any]:
        """The plain assignments in the cell tagged `parameters`."""
        source = "\n".join(
            cell.source for cell in self.notebook.cells if tagged(cell, "parameters")
        )
        try:
            return dict(map(assignment, ast.parse(source).body))
        except (AttributeError, SyntaxError, ValueError) as error:
            raise InputError(f"{self.name}: a parameter must be `name = plain value`.") from error

    @property
    def settings(self) -> dict[str, Any]:
        """What the notebook's metadata tells the build, such as its values for a quick one."""
        return self.notebook.metadata.get("survbook", {})


def assignment(line: Any) -> tuple[str, Any]:
    target: Any = line.target if isinstance(line, ast.AnnAssign) else line.targets[0]
    return target.id, ast.literal_eval(line.value)


def tagged(cell: nbformat.NotebookNode, *tags: str) -> bool:
    return not set(tags).isdisjoint(cell.metadata.get("tags", ()))


def read_chapters(root: Path, folder: Path | None = None) -> list[Chapter]:
    """The notebooks that the book at `root` lists in `folder`, by default its notebooks/."""
    contents, chapters = Contents(root), []
    for file in contents.pages.values():
        name = file.stem
        if file.suffix != ".ipynb" or (root / file).parent != (folder or root / "notebooks"):
            continue
        try:
            notebook = nbformat.read(root / file, as_version=4)
        except ValueError as error:
            raise InputError(
                f"{contents.file} lists {name}, which cannot be read: {error}"
            ) from error
        chapters.append(Chapter(name, notebook))
    if not chapters:
        raise InputError(
            f"{contents.file} lists no chapter, such as `- file: notebooks/01_cohort`."
        )
    return chapters


def select(chapters: list[Chapter], only: Sequence[str | int]) -> list[Chapter]:
    """The chapters asked for, as "2", "cox" or "02_cox". All of them if none is."""
    spellings = {
        spelling: chapter.name
        for chapter in chapters
        for number, _, words in [chapter.name.partition("_")]
        for spelling in (chapter.name, words, number, number.removeprefix("0"))
    }
    wanted = set()
    for asked in only:
        spelling = Path(str(asked)).stem.lower().replace("-", "_")
        if spelling not in spellings:
            raise unknown("chapter", asked, [chapter.name for chapter in chapters])
        wanted.add(spellings[spelling])
    return [chapter for chapter in chapters if chapter.name in wanted or not only]


def check_parameters(chapters: list[Chapter], given: dict[str, Any]) -> None:
    """Refuse a parameter that no chapter has, or a value of the wrong kind."""
    pairs = [pair for chapter in chapters for pair in chapter.defaults.items()]
    # None says nothing of the kind, so another chapter's default comes first.
    defaults = dict(pairs) | {name: value for name, value in pairs if value is not None}
    for name, value in given.items():
        if name not in defaults:
            raise unknown("parameter", name, defaults)
        default = defaults[name]
        kinds = (int, float) if type(default) is float else (type(default),)
        if default is not None and type(value) not in kinds:
            raise InputError(f"The parameter {name!r} must be like {default!r}, not {value!r}.")
        if (
            type(default) in (int, float)
            and default > 0 >= value
            and (name, value) != ("trials", 0)
        ):
            raise InputError(f"The parameter {name!r} must be above 0, not {value!r}.")
