"""Risks for new patients, from a model that is refitted to a study's cohort."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from survbook.builder.checks import check_study
from survbook.builder.publish import write_whole
from survbook.cohorts.load import cohort_of
from survbook.core.cell_values import as_text
from survbook.core.cohort import Cohort
from survbook.core.errors import FitWarning, InputError, warn
from survbook.core.outcomes import as_times, uses
from survbook.files.conceal import conceal
from survbook.files.reading.columns import listed_rows
from survbook.files.reading.like import read_new_patients
from survbook.files.study import FILES, read_study
from survbook.models.base import SurvivalModel
from survbook.report.markup import to_csv
from survbook.report.study.context import Context

ROWS_PER_BATCH = 5000  # a model's working memory then does not depend on the size of the file


def write_predictions(
    path: Path,
    config: Path,
    model: str | None,
    at: Sequence[float] | None,
    out: Path | None,
    sheet: str | None,
    encoding: str | None,
) -> None:
    """Write a CSV with a row for each new patient. Notes go to the standard error."""
    study = read_study(config)
    study = replace(study, model=model or study.model)
    if out:
        _check_out(out, [path, config, *(getattr(study, name) for name in FILES)])
    study = replace(study, validation_data=None, validation_sheet=None, validation_encoding=None)
    cohort = cohort_of(study)
    check_study(study, cohort)
    # The model must be the one that the study's report describes and validates.
    context = Context(study, conceal(cohort))
    times = as_times(list(dict.fromkeys(at or [context.horizon])))
    shown = context.modelled
    notes = shown.notes[len(cohort.notes) :]  # what concealing changed; the rest are printed
    with warnings.catch_warnings(record=True, action="always", category=FitWarning) as caught:
        try:
            X, entry = read_new_patients(path, shown, sheet, encoding, with_entry=True)
        except InputError as error:
            if not error.setting:
                raise
            # The message names a flag, which `predict` does not have.
            advice = f"For `predict`, set `{error.setting}` in {config}."
            raise InputError(f"{error} {advice}") from error
        fitted = context.model().fit(shown.X, shown.y)
        risks = _risks(fitted, X, times, _starts(fitted, shown, times, entry, len(X)))
    notes += [str(each.message) for each in caught if each.category is FitWarning]
    for note in dict.fromkeys([*notes, _meaning(type(fitted).__name__, shown, entry is not None)]):
        print(f"Note: {note}", file=sys.stderr)
    csv = to_csv(risks.reset_index(allow_duplicates=True))
    if not out:
        sys.stdout.write(csv)
    elif out.exists() and not out.is_file():  # a device or a pipe
        out.write_bytes(csv.encode())
    else:
        write_whole(out.resolve(), csv.encode())


def _check_out(out: Path, inputs: list[str | Path | None]) -> None:
    for each in filter(None, inputs):
        if out.exists() and Path(each).exists() and out.samefile(each):
            raise InputError(f"--out {out} would overwrite an input. Choose another name.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out {out} must name a file in a folder that exists.")
    if out.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"--out {out} would hold CSV text. Give it a name that ends in .csv.")


def _starts(
    model: SurvivalModel, cohort: Cohort, times: np.ndarray, entry: np.ndarray | None, rows: int
) -> np.ndarray:
    """Each row's entry. Without one, the risks start at time 0 if the model can tell from there."""
    if entry is not None:
        return entry
    if start := model.thin_.start_for(times.max()):
        name = cohort.layout.outcome.get("entry") if cohort.layout else None
        advice = f"Add the column {name!r}, with the time that each patient has reached."
        raise InputError(
            f"The model cannot give a risk from time 0, because too few of its patients were under "
            f"observation before {start:g}. {advice if name else 'Use given= in Python.'}"
        )
    return np.zeros(rows)


def _risks(
    model: SurvivalModel, X: pd.DataFrame, times: np.ndarray, starts: np.ndarray
) -> pd.DataFrame:
    if times.max() > model.last_time_:
        raise InputError(
            f"The model covers the times from 0 to {model.last_time_:g}, and not {times.max():g}. "
            "Give --at a time in that range, in the study's unit."
        )
    batches = (slice(first, first + ROWS_PER_BATCH) for first in range(0, len(X), ROWS_PER_BATCH))
    survival = [model.curves(X.iloc[rows], times, np.nan_to_num(starts[rows])) for rows in batches]
    earliest, own = np.array([model.thin_.start_for(t) for t in times]), starts[:, None]
    too_early = f"too few training patients were under observation before {earliest.max():g}"
    gaps = {
        "the entry is missing": np.isnan(own),
        "the time is not after the patient's entry": (own >= times) & (own > 0),
        too_early: own < earliest,
    }
    risks = 1 - np.concatenate(survival)
    for reason, cells in gaps.items():
        risks[np.broadcast_to(cells, risks.shape)] = np.nan
        if (rows := cells.any(axis=1)).any():
            warn(f"A risk is left blank where {reason}. See {listed_rows(X.index[rows])}.")
    return pd.DataFrame(risks, X.index, [f"risk_{as_text(float(each))}" for each in times])


def _meaning(model: str, cohort: Cohort, has_entry: bool) -> str:
    said = f"Each risk is {model}'s chance of the event by that time, in {cohort.time_unit}."
    if uses(cohort.y, "competing"):
        said += " It is a cumulative incidence, which allows for the competing event."
    if has_entry:
        said += " It starts at the row's own entry."
    elif uses(cohort.y, "entry"):
        said += " It starts at time 0, because the file has no entry times."
    if uses(cohort.y, "start-stop"):
        said += " It assumes that the row's predictors stay as they are."
    return said
