"""A second file, read as a first one was: a validation cohort, or new patients to score."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from survbook.core.cohort import Cohort
from survbook.core.errors import InputError, warn
from survbook.core.limits import within_memory
from survbook.files.reading.clock import on_the_clock
from survbook.files.reading.identifiers import as_written, names_a_patient, patient_ids, patient_key
from survbook.files.reading.layout import Layout
from survbook.files.reading.outcome_columns import carried_forward, read_outcome, take_outcome
from survbook.files.reading.second_table import SecondTable


def read_like(
    path: str | Path, first: Cohort, *, sheet: str | None = None, encoding: str | None = None
) -> Cohort:
    """Read a second cohort with the types, levels, units and event codes of the first.

    The result has the columns of `first.X`, so a model fitted to `first` can be validated on it.
    A missing column or a changed unit is an `InputError`. An unseen level counts as missing, and
    `notes` names its rows and those of any value outside the first cohort's range.

    Parameters
    ----------
    path
        The second file.
    first
        A cohort that was read from a file, by `read_cohort` or through a study.yml.
    sheet, encoding
        Of the second file, if it needs them.

    Returns
    -------
    Cohort
        The second file's patients, with times in the unit of `first`.
    """
    if not (layout := first.layout or Layout()).outcome:
        raise InputError("The first cohort came from no file, so its outcome has no columns.")
    with _about(path):
        patients = SecondTable(Path(path), first, layout.outcome, sheet, encoding)
        patients.select_as_first()
        patients.clean_as_first()
        columns = take_outcome(patients, layout.outcome, layout.roles, layout.skip_incomplete)
        cohort = read_outcome(patients, columns, layout, first.time_unit, first.private)
        patients.compare_follow_up(cohort.y)
        X = carried_forward(patients.predictors_as_first(), cohort.y, patients.notes)
    key = columns.get("patient") or patients.identifier or patient_key(patients.unused)
    cohort = replace(cohort, name="validation", title="the validation cohort")
    cohort = replace(cohort, event_name=first.event_name)
    return replace(cohort, X=X, ids=patient_ids(key), labels=first.labels, units=first.units)


def read_predictors(
    path: str | Path, first: Cohort, *, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read new patients as `read_like` does, but with no outcome and with every row.

    What `read_like` puts in `notes` is a `FitWarning` here.

    Parameters
    ----------
    path
        The file of new patients.
    first, sheet, encoding
        As in `read_like`.

    Returns
    -------
    DataFrame
        The columns of `first.X`, indexed by the file's identifier, as text, or else its row number.
    """
    return read_new_patients(path, first, sheet, encoding, with_entry=False)[0]


def read_new_patients(
    path: str | Path, first: Cohort, sheet: str | None, encoding: str | None, with_entry: bool
) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The predictors, and each row's entry if that is asked for and the file has it."""
    layout, entry = first.layout or Layout(), None
    wanted = {role: layout.outcome[role] for role in ("entry", "start") if role in layout.outcome}
    with _about(path):
        patients = SecondTable(Path(path), first, {}, sheet, encoding, wanted if with_entry else {})
        patients.report_unselected()
        named = (each for each in patients.unused if names_a_patient(each.name))
        key = patients.identifier or next(named, None) or patient_key(patients.unused)
        index = pd.Index(as_written(key), name=key.name) if key else patients.rows.rename("row")
        patients.clean_as_first()
        if "entry" in patients.outcome and layout.clock:
            column, origin = patients.columns[wanted["entry"]], np.zeros(len(index))
            if "start" in patients.outcome:
                origin = patients.days(patients.columns[wanted["start"]])[0]
            elif "start" in wanted and column.looks_dated == layout.clock.dated:
                raise InputError(f"{wanted['entry']!r} needs the column {wanted['start']!r} too.")
            entry = on_the_clock(patients, column, layout.clock, origin)
        X = patients.predictors_as_first()
        X.index = index
    for note in patients.notes:
        warn(note)
    return X, entry


@contextmanager
def _about(path: str | Path) -> Iterator[None]:
    """With two files in use, an error must say which of them it is about."""
    try:
        with within_memory():
            yield
    except InputError as error:
        raise InputError(f"In {Path(path).name!r}: {error}", setting=error.setting) from error
