"""Moves finished work into place file by file, so that nothing of the user's is ever moved."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from survbook.core.errors import InputError
from survbook.files.caching.store import files_version
from survbook.files.study import Study

FOLDERS = ("html", "notebooks", "results", "figures")
# People run the executed notebooks and annotate the rest. One that they changed is theirs.
EDITABLE = ("notebooks", "results", "figures")
STUDY = "study.yml"
# Each published folder lists its own files, so deleting one folder or the cache harms nothing.
RECORD = ".survbook-files"


def publish(stage: Path, out: Path, source_version: str) -> None:
    """Put the staged folders in `out`, and remove the files that only the last book had."""
    staged = [folder for folder in FOLDERS if (stage / folder).is_dir()]
    records = {folder: _describe(stage, folder, source_version) for folder in staged}
    names = [name for record in records.values() for name in record["files"]]
    names += [STUDY] if (stage / STUDY).exists() else []
    check_room(out, names)
    ours = {name for name in _ours(out) if Path(name).parts[0] in (*staged, STUDY)}
    for folder, record in records.items():
        _announce(out, folder, record, ours)

    changed = [name for name in names if not _same(stage / name, out / name)]
    try:
        # Everything is copied before anything is replaced, so a full disk leaves the last book.
        for name in changed:
            _write_draft(out / name, (stage / name).read_bytes())
        for name in changed:
            _draft(out / name).replace(out / name)
    finally:
        for name in ours.union(names):
            _draft(out / name).unlink(missing_ok=True)

    for name in ours.difference(names, [STUDY]):
        (out / name).unlink(missing_ok=True)
    for folder, record in records.items():
        for name in sorted(record["folders"], reverse=True):
            if _is_inside(out, name) and (out / name).is_dir() and not any((out / name).iterdir()):
                (out / name).rmdir()
                record["folders"].remove(name)
        _write_record(out, folder, record)


def is_current(out: Path, source_version: str) -> bool:
    """Whether `out` already holds the whole, unaltered book of this source."""
    return all(
        record.get("source") == source_version
        and record["content"] == files_version(out, (out / name for name in record["files"]))
        for record in (_record(out, folder) for folder in FOLDERS)
    )


def check_room(out: Path, names: Iterable[str]) -> None:
    """Refuse to go on if something of the user's stands where one of these files would go."""
    ours = _ours(out)
    for name in sorted(set(names) - ours):
        for path in [*reversed((out / name).parents), out / name]:
            # The user may link a whole published folder elsewhere, but not a part of one.
            may_be_link = path == out or path in out.parents or path.parent == out
            is_usable = path != out / name and path.is_dir()
            if os.path.lexists(path) and not (is_usable and (may_be_link or not path.is_symlink())):
                raise InputError(
                    f"{path} was not written by survbook, or has been edited. "
                    f"Move it, or choose another --out."
                )


def _describe(stage: Path, folder: str, source_version: str) -> dict[str, Any]:
    paths = sorted(path for path in (stage / folder).rglob("*") if path.is_file())
    versions = {path.relative_to(stage).as_posix(): files_version(stage, [path]) for path in paths}
    return {
        "files": list(versions),
        "editable": versions if folder in EDITABLE else {},
        "content": files_version(stage, paths),
        "source": source_version,
    }


def _announce(out: Path, folder: str, record: dict[str, Any], ours: set[str]) -> None:
    """Record the coming files beside the present ones, so that a killed build still owns both."""
    earlier = _record(out, folder)
    present = [name for name in earlier.get("files", ()) if name in ours]
    above = {parent.as_posix() for name in record["files"] for parent in Path(name).parents[:-2]}
    created = {name for name in above if not (out / name).exists()}
    record["folders"] = sorted(created.union(earlier.get("folders", ())))
    both = {
        "files": sorted({*present, *record["files"]}),
        "folders": record["folders"],
        "editable": record["editable"],
        "outgoing": {name: files_version(out, [out / name]) for name in present},
    }
    _write_record(out, folder, both)


def _ours(out: Path) -> set[str]:
    """The names that an earlier build wrote, and that the user has not since taken over."""
    ours = {STUDY} if Study.wrote(out / STUDY) and not (out / STUDY).is_symlink() else set()
    for record in (_record(out, folder) for folder in FOLDERS):
        editable, outgoing = record.get("editable", {}), record.get("outgoing", {})
        for name in record.get("files", ()):
            path, known = out / name, {editable.get(name), outgoing.get(name)} - {None}
            is_edited = bool(editable and known) and files_version(out, [path]) not in known
            is_intact = path.is_file() and not is_edited
            # A killed build may have left only the draft.
            is_pending = _draft(path).is_file() and not os.path.lexists(path)
            if (is_intact or is_pending) and _is_inside(out, name):
                ours.add(name)
    return ours


def _is_inside(out: Path, name: str) -> bool:
    """Whether the name leads into its published folder without passing through a link."""
    folder, *rest = Path(name).parts
    return folder in FOLDERS and (out / name).resolve() == (out / folder).resolve().joinpath(*rest)


def _same(staged: Path, published: Path) -> bool:
    return published.is_file() and filecmp.cmp(staged, published, shallow=False)


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.survbook-draft")


def _write_draft(path: Path, content: bytes) -> None:
    """Write the next version of a file beside it, with the owner and permissions that it has."""
    draft = _draft(path)
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    with draft.open("wb") as file:
        if path.exists():
            with suppress(AttributeError, PermissionError):  # not on Windows, or for every user
                os.chown(draft, -1, path.stat().st_gid)
                os.chown(draft, path.stat().st_uid, -1)
            shutil.copystat(path, draft)
        file.write(content)
    os.utime(draft)


def _record(out: Path, folder: str) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads((out / folder / RECORD).read_bytes())
    return {}


def _write_record(out: Path, folder: str, record: dict[str, Any]) -> None:
    write_whole(out / folder / RECORD, json.dumps(record).encode())


def write_whole(path: Path, content: bytes) -> None:
    """An earlier file is replaced only when the new one is complete."""
    try:
        _write_draft(path, content)
        _draft(path).replace(path)
    finally:
        _draft(path).unlink(missing_ok=True)
