"""The columns that hold a file's outcome, checked row by row and packed as `y`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from survbook.core.cell_values import UNKNOWN_WORDS, UNKNOWNS
from survbook.core.cohort import Cohort
from survbook.core.errors import BrokenRows, InputError, option
from survbook.core.outcomes import outcome, uses
from survbook.files.reading.clock import read_follow_up
from survbook.files.reading.columns import Column, listed_rows
from survbook.files.reading.competing import first_ending
from survbook.files.reading.identifiers import patient_numbers
from survbook.files.reading.layout import Layout
from survbook.files.reading.notes import Note
from survbook.files.reading.patient_table import PatientTable
from survbook.files.reading.roles import (
    COMPETING,
    EVENT,
    Roles,
    codes_by_role,
    describe_roles,
    listed_codes,
    stored_roles,
)

# By the keyword of `read_cohort` that names each, such as "time" or "competing_event".
OutcomeColumns = dict[str, Column]
CODED = ("event", "competing_event", "patient")  # these hold codes, and never units or dates


def take_outcome(
    patients: PatientTable, names: dict[str, str], given: Roles, skip_incomplete: bool
) -> OutcomeColumns:
    """Remove the outcome's columns from the predictors. Rows that lack it are refused or go."""
    columns = {role: patients.columns[name] for role, name in names.items()}
    end, other_end = columns.get("time") or columns["end"], columns.get("competing_time")
    # Only the two events' times may share a column.
    distinct = [
        name for role, name in names.items() if (role, name) != ("competing_time", end.name)
    ]
    patients.find(distinct)
    lacking = {each: each.matches(["", *UNKNOWNS]) for each in columns.values()}
    # In an event's column, "none" or a dash may well mean that no event happened.
    status, named = columns["event"], [value for values in given.values() for value in values]
    lacking[status] = status.matches(["", *UNKNOWN_WORDS]) & ~status.matches(named)
    if other := columns.get("competing_event"):
        lacking[other] = other.matches(["", *UNKNOWN_WORDS]) & (not other.looks_ticked)
    if other_end:
        lacking[end] = lacking[other_end] = lacking[end] & lacking[other_end]
    if (incomplete := np.any(list(lacking.values()), axis=0)).any():
        if "entry" in names and "patient" in names:
            _refuse_status_given_once(status, lacking[status], columns["patient"])
        _refuse_incomplete(lacking, incomplete, skip_incomplete)
        what = ["event", "follow-up", *(each for each in ("entry", "patient") if each in names)]
        is_whole = np.ones(len(incomplete), dtype=bool)
        if "entry" in names and "patient" in names:
            # Keeping their other rows would count the time that they survived, but not their event.
            patient = patient_numbers(columns["patient"])
            is_whole = ~np.isin(patient, patient[incomplete])
        if not (is_whole & ~incomplete).any():
            raise InputError("Every patient has a row that lacks the outcome. Fill those rows in.")
        patients.exclude(f"The {', '.join(what[:-1])} or {what[-1]} is missing", incomplete)
        patients.lost_outcomes = True
        if not (is_whole := is_whole[~incomplete]).all():
            patients.exclude("Another row of the patient is incomplete", ~is_whole)
    patients.take(distinct)
    return columns


def _refuse_status_given_once(status: Column, blank: np.ndarray, patient: Column) -> None:
    """Leaving out these rows' patients would keep only those whose predictors never changed."""
    owners = pd.Series(patient_numbers(patient))
    if owners[~blank].is_unique and owners[~blank].isin(owners[blank]).sum() > 1:
        raise InputError(
            f"{status.name!r} is filled in for at most one row of each patient. If a blank means "
            'that the row did not end in an event, pass --censored-value "". Otherwise fill it in.'
        )


def _refuse_incomplete(lacking: dict[Column, np.ndarray], rows: np.ndarray, skip: bool) -> None:
    if rows.all():
        raise InputError("No row has both the event and follow-up.")
    if not skip:
        faults = [
            f"{column.name!r} is missing in {own.sum():,} of {len(own):,} rows, first in row "
            f"{column.rows[own][0]}."
            for column, own in lacking.items()
            if own.any()
        ]
        fix = "Fill them in, or leave those rows out with --skip-incomplete."
        if any(each.emptied for each in lacking):
            fix += " If --missing emptied them, limit it to a column: --missing COL=CODE."
        raise InputError(" ".join([*faults, fix]))


def read_outcome(
    patients: PatientTable,
    columns: OutcomeColumns,
    layout: Layout,
    time_unit: str | None,
    private: bool,
) -> Cohort:
    """The patients of either file as a cohort with no predictors yet, by the stored codes."""
    status, other = columns["event"], columns.get("competing_event")
    roles = pd.DataFrame(
        {"event": stored_roles(status, layout.roles, layout.form(status.name).declared)}
    )
    notes = [describe_roles(status, codes_by_role(status, roles["event"]), layout.roles)]
    if other:
        declared = layout.form(other.name).declared
        roles["competing_event"] = stored_roles(other, layout.competing_roles, declared)
        listed = listed_codes(codes_by_role(other, roles["competing_event"])[EVENT])
        notes.append(f"In {other.name!r}, the competing event is {listed}.")
    cohort = _timed(patients, columns, roles, time_unit, layout.skip_incomplete)
    patients.notes += notes
    return replace(cohort, private=private)


def _timed(
    patients: PatientTable,
    columns: OutcomeColumns,
    roles: pd.DataFrame,
    time_unit: str | None,
    skip_incomplete: bool,
) -> Cohort:
    """Join each row's follow-up to its ending. `roles` has each event column's roles."""
    status, earlier_notes = columns["event"], list(patients.notes)
    length, entry, other_length, unit, start = read_follow_up(patients, columns, time_unit)
    event, competing = ((roles["event"] == each).to_numpy() for each in (EVENT, COMPETING))
    if "competing_event" in columns:
        happened = (roles == EVENT).to_numpy().T
        event, competing, length = first_ending(
            columns, happened, length, other_length, patients.notes
        )
    untimed = np.isnan(length)
    empty = False if entry is None else (entry > 0) & np.isclose(entry, length, rtol=1e-9, atol=0)
    for reason, rows in (
        ("An event's time is missing", untimed),
        ("The row ends at its entry", empty),
    ):
        # Without the row of an event, the patient's other rows would count only time survived.
        rows = rows & ~((event | competing) & ("patient" in columns))
        if skip_incomplete and rows.any():
            patients.notes = earlier_notes
            patients.exclude(reason, rows)
            patients.lost_outcomes |= bool(untimed[rows].any())
            for column in set(columns.values()):
                column.keep(~rows)
            return _timed(patients, columns, roles[~rows], time_unit, skip_incomplete)
    if untimed.any():
        raise InputError(
            f"An event happened in {listed_rows(status.rows[untimed])}, but its own column of "
            "times is blank there. Fill the time in, or leave such rows out with --skip-incomplete."
        )
    if not event.any():
        raise InputError(f"No patient in {status.name!r} has the event, so nothing can be learned.")
    steps = pd.DataFrame(patients.steps, columns=["step", "removed", "remaining"])
    if (event | competing).all() and patients.lost_outcomes:
        raise InputError(
            "--skip-incomplete would leave only patients who had the event. The others need "
            "their last follow-up and a value that marks them as censored. Fill those in."
        )
    if not length.any():
        raise InputError("Follow-up is zero for every patient.")
    if zeros := int(np.sum(length == 0)):
        fate = (
            "They are kept: an event there falls in the first interval, and a censoring there "
            "adds no time at risk."
        )
        patients.notes.append(Note("Follow-up is zero in ", zeros, f" of the rows. {fate}"))
    patient = patient_numbers(columns["patient"]) if "patient" in columns else None
    try:
        y = outcome(event, length, entry, competing if competing.any() else None, patient)
    except BrokenRows as error:
        raise InputError(_in_the_file(error, columns)) from error
    if uses(y, "patient") and entry is None:
        if "start" in columns:
            _refuse_pieces(patients, columns, y)
        said = "Rows of one patient are read as separate follow-ups, each from its own time 0."
        advice = "If they are consecutive pieces of one follow-up, name their start with --entry."
        patients.notes.append(Note(said, advice=advice))
    return Cohort(
        "cohort",
        pd.DataFrame(index=range(len(y))),
        y,
        time_unit=unit,
        notes=patients.notes,
        exclusions=steps if len(steps) > 1 else None,
        rows=pd.Series(status.rows),
        entry=start,
    )


def carried_forward(X: pd.DataFrame, y: np.ndarray, notes: list[str]) -> pd.DataFrame:
    """Fill a gap in start-stop rows with the last known value, as R's tmerge does."""
    if not uses(y, "start-stop"):
        return X
    order = np.argsort(y["time"])
    filled = X.iloc[order].groupby(y["patient"][order]).ffill().reindex(X.index)
    if len(names := X.columns[filled.count() > X.count()]):
        listed = ", ".join(map(repr, names))
        notes.append(f"In {listed}, a missing value takes the patient's last known one.")
    return filled


def _in_the_file(error: BrokenRows, columns: OutcomeColumns) -> str:
    """A fault of the outcome, told with the row numbers that the user sees."""
    rows = columns["event"].rows
    said = f"A row {error.rule}. This fails in {listed_rows(rows[error.broken])}."
    fix = (
        f"Correct them, and check that {columns['entry'].name!r} is on the clock of follow-up. "
        "--skip-incomplete leaves out a row that ends exactly at its entry"
    ) + (", unless it holds the patient's event." if "patient" in columns else ".")
    if error.between_rows:
        patient = patient_numbers(columns["patient"])
        own = rows[patient == patient[error.broken.argmax()]]
        said += f" The first such patient has {listed_rows(own)}."
        fix = (
            "A patient's rows must be consecutive pieces of one follow-up, with an event only in "
            "the last, so a visit's row ends at the next visit. Correct them or, if the file holds "
            "several endpoints, keep one with --where."
        )
    return f"{said} {fix}"


def _refuse_pieces(patients: PatientTable, columns: OutcomeColumns, y: np.ndarray) -> None:
    """Start-stop rows given as --start and --end would each begin again at time 0."""
    start, end = columns["start"], columns["end"]
    rows = pd.DataFrame(y).assign(start=patients.days(start)[0], end=patients.days(end)[0])
    earlier = rows.sort_values("start").groupby("patient").shift().dropna()
    goes_on = (rows["start"][earlier.index] - earlier["end"]).isin([0, 1]) & earlier["event"].eq(0)
    if goes_on.mean() > 0.9:
        entry = option("--entry", start.name)
        fix = f"{entry} {option('--time', end.name)} in place of --start and --end"
        if start.looks_dated:
            fix = f"{entry}, and give --start a column with the date of each patient's time 0"
        raise InputError(
            f"A patient's next row starts where the last one ended, so these are start-stop rows. "
            f"Pass {fix}."
        )
