"""Splits of patients, made once and shared by every model. A patient's rows stay together."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import (
    BaseCrossValidator,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    StratifiedShuffleSplit,
)
from sklearn.utils import check_consistent_length

from survbook.core.errors import InputError, check_whole
from survbook.core.expand import whole_periods
from survbook.core.outcomes import as_outcome, last_rows, patient_codes, uses
from survbook.core.time_grid import choose_periods

__all__ = ["TSKFold", "holdouts", "repeated_folds"]

Split = tuple[np.ndarray, np.ndarray]
INNER_FOLDS = 3


def repeated_folds(y: Any, folds: int = 5, repeats: int = 1, seed: int | None = 0) -> list[Split]:
    """Shuffled k-fold (train, test) positions, stratified by the event where there are enough.

    Parameters
    ----------
    folds
        The number of test sets, which together hold every patient once.
    repeats
        How many times the patients are shuffled and divided.

    Returns
    -------
    list of (train, test)
        Two arrays of row positions for each of the `folds * repeats` splits.
    """
    check_whole(1, repeats=repeats)
    strata = _strata(y, smallest=folds)
    _check_folds(folds, len(strata))
    splitter = RepeatedStratifiedKFold if strata.any() else RepeatedKFold
    made = splitter(n_splits=folds, n_repeats=repeats, random_state=seed).split(strata, strata)
    return _rows_of(made, y)


def holdouts(y: Any, repeats: int = 100, test_size: float = 0.3, seed: int = 0) -> list[Split]:
    """Random (train, test) positions, stratified by the event, or by `y` if it is a 0/1 label.

    Parameters
    ----------
    repeats
        The number of splits.
    test_size
        The share of the patients in each test set.

    Returns
    -------
    list of (train, test)
        Two arrays of row positions for each split.
    """
    check_whole(1, repeats=repeats)
    strata = _strata(y, smallest=2)
    splitter = StratifiedShuffleSplit(repeats, test_size=test_size, random_state=seed)
    return _rows_of(splitter.split(strata, strata), y)


def _rows_of(splits: Iterator[Split], y: Any) -> list[Split]:
    """Splits of patients as splits of rows."""
    if is_label(y) or not uses(y := as_outcome(y), "patient"):
        return list(splits)
    patient = patient_codes(y)
    return [
        (np.flatnonzero(np.isin(patient, train)), np.flatnonzero(np.isin(patient, test)))
        for train, test in splits
    ]


def inner_folds(
    y: np.ndarray, period: float | None = None, n_periods: int | None = None, seed: int | None = 0
) -> np.ndarray:
    """Each row's fold among a model's own training patients, for its tuning or calibration."""
    splitter = TSKFold(min(INNER_FOLDS, len(last_rows(y))), period, n_periods, 1, seed)
    fold = np.empty(len(y), dtype=int)
    for number, (_, test) in enumerate(splitter.split(y, y)):
        fold[test] = number
    return fold


def is_label(y: Any) -> bool:
    return np.ndim(y) == 1 and np.asarray(y).dtype.names is None


def _strata(y: Any, smallest: int) -> np.ndarray:
    strata = (
        np.asarray(y, dtype=bool) if is_label(y) else (y := as_outcome(y))["event"][last_rows(y)]
    )
    too_few = min(strata.sum(), (~strata).sum()) < smallest
    return np.zeros_like(strata) if too_few else strata


class TSKFold(BaseCrossValidator):
    """Temporal stratified k-fold: each fold gets its share of every period's events and censorings.

    Patients are sorted by outcome and last period, then dealt out like cards. So a patient stays in
    one fold, and a period with fewer patients than folds simply passes the deal on.

    `split(X, y)` takes one row per patient and the outcome. For augmented rows, use
    `split(rows, rows["survived"], groups=rows["patient"])`.

    Parameters
    ----------
    n_splits
        The number of folds.
    n_repeats
        How many times the patients are shuffled and dealt.
    """

    def __init__(
        self,
        n_splits: int = 10,
        period: float | None = None,
        n_periods: int | None = None,
        n_repeats: int = 1,
        random_state: int | None = 0,
    ) -> None:
        self.n_splits = n_splits
        self.period = period
        self.n_periods = n_periods
        self.n_repeats = n_repeats
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits * self.n_repeats

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """The (train, test) row positions of each fold."""
        check_consistent_length(X, y, groups)
        if groups is not None and not is_label(y):
            raise InputError("groups are for augmented rows. An outcome has its own `patient`.")
        if groups is None:
            y = as_outcome(y)
            patient, y = patient_codes(y), y[last_rows(y)]
            event = y["event"]
            last = whole_periods(y["time"], *choose_periods(y, self.period, self.n_periods))
        else:
            _, patient, rows = np.unique(groups, return_inverse=True, return_counts=True)
            last = np.bincount(patient, np.asarray(y, dtype=float))
            event = last < rows
        _check_folds(self.n_splits, len(event))
        random = np.random.default_rng(self.random_state)
        for _ in range(self.n_repeats):
            place = np.argsort(np.lexsort((random.random(len(event)), last, event)))
            for fold in range(self.n_splits):
                tested = place[patient] % self.n_splits == fold
                yield np.flatnonzero(~tested), np.flatnonzero(tested)


def _check_folds(folds: int, patients: int) -> None:
    if not 2 <= folds <= patients:
        raise InputError(f"folds must lie between 2 and the {patients} patients, not {folds}.")
