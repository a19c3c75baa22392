"""From start-stop rows to rows that predict ahead from a fixed time."""

from typing import Any

import numpy as np
import pandas as pd

from survbook.core.errors import InputError
from survbook.core.outcomes import as_time, as_times, field, paired, replaced, uses
from survbook.core.risk_sets import censor_at


def landmark_rows(X: Any, y: Any, landmarks: Any, window: float) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each patient who is still under observation at each landmark.

    Parameters
    ----------
    X, y
        Start-stop rows, or one row per patient.
    landmarks
        The times from which to predict, on the clock of `y`.
    window
        How far ahead to predict.

    Returns
    -------
    X
        The latest values known at the landmark, and a column `landmark`.
    y
        The outcome counted from the landmark, and censored at the end of the window or at a gap in
        the patient's rows. Its field `patient` keeps a patient's rows together in every split.
    """
    y = paired(X, y)
    X = pd.DataFrame(X)
    if "landmark" in X:
        raise InputError("X already has a column 'landmark'. Rename it.")
    if not (window := as_time(window)):
        raise InputError("The window must be a time above 0.")
    landmarks = np.unique(as_times(landmarks))
    # A row that starts at the landmark holds values that were measured then, so they are known.
    known = [np.flatnonzero((field(y, "entry") <= at) & (at < y["time"])) for at in landmarks]
    if not sum(counts := [len(each) for each in known]):
        raise InputError("No patient is under observation at these landmarks. Check their unit.")
    row, landmark = np.concatenate(known), np.repeat(landmarks, counts)
    end = y[_final_rows(y)[row]]
    ahead = end["time"] - landmark
    ahead[np.isclose(ahead, window, rtol=1e-9, atol=0)] = window
    outcome = replaced(end, time=ahead, entry=None, patient=field(y, "patient")[row])
    return X.iloc[row].assign(landmark=landmark).reset_index(drop=True), censor_at(outcome, window)


def _final_rows(y: np.ndarray) -> np.ndarray:
    """For each row, the row in which that patient's unbroken follow-up ends."""
    if not uses(y, "start-stop"):
        return np.arange(len(y))
    order = np.lexsort((y["time"], y["patient"]))
    rows, final = y[order], np.empty(len(y), dtype=int)
    goes_on = (rows["patient"][1:] == rows["patient"][:-1]) & (
        rows["entry"][1:] == rows["time"][:-1]
    )
    ends = np.flatnonzero(~np.append(goes_on, False))
    final[order] = order[ends[np.searchsorted(ends, np.arange(len(y)))]]
    return final
