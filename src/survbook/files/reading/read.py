"""A user's file as a cohort."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from survbook.core.cohort import Cohort
from survbook.core.errors import InputError
from survbook.core.limits import within_memory
from survbook.core.names import as_list, find
from survbook.core.outcomes import last_rows
from survbook.files.reading.competing import decide_competing
from survbook.files.reading.files import read_table
from survbook.files.reading.forms import decide_forms
from survbook.files.reading.identifiers import patient_ids
from survbook.files.reading.layout import Form, Layout
from survbook.files.reading.levels import with_reference
from survbook.files.reading.like import read_like
from survbook.files.reading.options import Pairs, by_column, missing_codes
from survbook.files.reading.outcome_columns import (
    CODED,
    carried_forward,
    read_outcome,
    take_outcome,
)
from survbook.files.reading.patient_table import PatientTable
from survbook.files.reading.predictors import predictors
from survbook.files.reading.roles import (
    CENSORED,
    COMPETING,
    EVENT,
    decide_roles,
)


@within_memory()
def read_cohort(
    path: str | Path,
    time: str | None = None,
    event: str | None = None,
    event_value: Any = None,
    *,
    competing_value: Any = None,
    censored_value: Any = None,
    competing_event: str | None = None,
    competing_time: str | None = None,
    entry: str | None = None,
    patient: str | None = None,
    start: str | None = None,
    end: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[str] = (),
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    time_unit: str | None = None,
    event_name: str | None = None,
    public: bool = False,
    where: Pairs = (),
    skip_incomplete: bool = False,
    encoding: str | None = None,
    reference: Pairs = (),
    validation_data: str | Path | None = None,
    validation_sheet: str | None = None,
    validation_encoding: str | None = None,
) -> Cohort:
    """Read a cohort from CSV, TSV, Excel, Parquet, Stata, SPSS or SAS.

    Every column but the outcome and identifiers becomes a predictor. `notes` on the result says
    what was decided along the way. Anything ambiguous is an `InputError` that names the fix.

    Parameters
    ----------
    path
        The file, with one column for each variable.
    time
        The column of follow-up.
    start, end
        In place of `time`, the two columns of dates that bound follow-up.
    event
        The column that says who had the event.
    event_value
        The value or values that mean the event, unless that is plain from the column.
    competing_value, censored_value
        The values that mean a competing event, and censoring. With three or more codes, each needs
        a role. "all-others" censors those that have none.
    competing_event, competing_time
        A competing event's own column, and that of its time or date. Whichever event comes first
        counts. `competing_value` then refers to this column.
    entry
        The column that says when a row came under observation.
    patient
        The column that is the same in a patient's rows; with `entry`, start-stop rows.
    drop, categorical
        Predictors to leave out, and to read as categories although they are numbers.
    keep
        Predictors to keep although they look like serial numbers or free text.
    missing
        Further words or numbers that stand for a missing value; "age=99" for one column.
    decimal, date_order
        "." or ",", and "dmy" or "mdy", where the file does not settle them.
    sheet
        The sheet of a workbook, if several hold these columns.
    time_unit
        By default from the time column's label or name; dates are converted to it.
    event_name
        What tables and figures call the event, such as "death".
    public
        Whether the patients may be shown, so that nothing is rounded or pooled.
    where
        The rows to keep, as {"arm": "A"}, "arm=A" or a list of such strings.
    skip_incomplete
        Leave out the rows that lack the event or follow-up, and report them.
    encoding
        Of a text, SPSS or SAS file, if the letters come out wrong.
    reference
        The level that others are compared with, as {"arm": "placebo"} or "arm=placebo".
    validation_data, validation_sheet, validation_encoding
        A second file for `read_like`. Its cohort is the result's `validation`.

    Returns
    -------
    Cohort
        The predictors `X` and the outcome `y`, with times in its `time_unit`.
    """
    asked = dict(time=time, start=start, end=end, event=event, entry=entry, patient=patient)
    asked |= dict(competing_event=competing_event, competing_time=competing_time)
    names = {role: name for role, name in asked.items() if name is not None}
    if event is None or names.keys() & {"time", "start", "end"} not in ({"time"}, {"start", "end"}):
        raise InputError("Name the outcome: --event, with either --time or both --start and --end.")
    if competing_time and not competing_event:
        raise InputError("--competing-time needs --competing-event, which says who had that event.")
    values = {EVENT: event_value, COMPETING: competing_value, CENSORED: censored_value}
    given = {role: [] if each is None else as_list(each) for role, each in values.items()}
    if competing_event:
        competing_value, given[COMPETING] = given[COMPETING], []

    patients = PatientTable(read_table(Path(path), list(names.values()), sheet, encoding), drop)
    names = {role: find(name, patients.columns) for role, name in names.items()}
    patients.select(by_column("--where", where, patients.columns), names.get("patient"))
    codes = missing_codes(missing, patients.columns, names.get("patient"))
    patients.clean(codes, verbatim=[names.get(each) for each in CODED])
    patients.settle(decimal, date_order)

    conditions = [patients.columns[name] for name in patients.conditions]
    columns = take_outcome(patients, names, given, skip_incomplete)
    other = columns.get("competing_event")
    layout = Layout(
        forms={each.name: Form.of(each) for each in (*conditions, *columns.values())},
        outcome=names,
        roles=decide_roles(columns["event"], given),
        competing_roles=decide_competing(other, competing_value) if other else {},
        where=patients.conditions,
        skip_incomplete=skip_incomplete,
        keep=as_list(keep),
        marks=patients.marks,
        orders=patients.orders,
        code_page=patients.code_page,
    )
    cohort = read_outcome(patients, columns, layout, time_unit, private=not public)

    one_each = last_rows(cohort.y) if patient else None
    forms, key = decide_forms(patients, drop, categorical, keep, one_each)
    X, key = predictors(patients, forms), columns.get("patient", key)
    for name, level in by_column("--reference", reference, X).items():
        X[name] = with_reference(patients.columns[name], X[name], level)
        forms[name] = replace(forms[name], levels=list(X[name].cat.categories))
    X = carried_forward(X, cohort.y, patients.notes)
    identifier = key.name if key else None
    layout = replace(
        layout, forms=layout.forms | forms, identifier=identifier, clock=patients.clock
    )
    cohort = replace(cohort, X=X, ids=patient_ids(key), layout=layout)
    cohort = replace(cohort, event_name=event_name or cohort.event_name)
    if validation_data is None:
        return cohort
    del patients, columns  # frees the first file's cells
    second = read_like(
        validation_data, cohort, sheet=validation_sheet, encoding=validation_encoding
    )
    return replace(cohort, validation=second)
