"""A cohort: predictors, outcome, and the words that describe them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from survbook.core.names import as_list, find
from survbook.core.outcomes import last_rows, patient_codes
from survbook.core.risk_sets import censored

FEWEST = 5  # patients behind any count, bar, curve or finding in a private book


@dataclass(frozen=True, eq=False)
class Cohort:
    """One row of `X` and one element of `y` per patient, unless `y` has the field `patient`.

    Parameters
    ----------
    name
        A short name for the cohort.
    title, source, field_of_study
        How the book names the cohort, its origin and its subject.
    time_unit
        The unit of the times in `y`, such as "days".
    event_name, competing_name
        The words for the event and for a competing event.
    private
        Whether the book must avoid showing any single patient.
    labels, units
        Dicts with the readable name and the unit of each predictor.
    notes, left_out, exclusions
        What reading decided, and the columns and patients it left out.
    unchecked
        True for a public cohort that was not checked against its description.
    ids, rows, entry
        For `audit`, each row's identifier code, number in the file and entry date.
    validation
        A second cohort with the same columns, or None.
    layout
        How the file was read, which `read_like` repeats.
    protocol
        A dict of the settings that a paper fixed, such as the horizon.
    """

    name: str
    X: pd.DataFrame = field(repr=False)
    y: np.ndarray = field(repr=False)
    title: str = "this cohort"
    source: str = ""
    field_of_study: str = ""
    time_unit: str = "time units"
    event_name: str = "event"
    competing_name: str = "competing event"
    private: bool = False  # the book must show no single patient
    labels: dict[str, str] = field(default_factory=dict, repr=False)
    units: dict[str, str] = field(default_factory=dict, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)  # what reading it decided
    left_out: list[str] = field(default_factory=list, repr=False)  # columns that `X` lacks
    unchecked: bool = False  # a public cohort that was not checked against its description
    exclusions: pd.DataFrame | None = field(default=None, repr=False)
    # For the audit alone: a code for each identifier, the file's row numbers, and the entry.
    ids: pd.Series | None = field(default=None, repr=False)
    rows: pd.Series | None = field(default=None, repr=False)
    entry: pd.Series | None = field(default=None, repr=False)
    # A second cohort with the same columns, on which to test what was fitted to this one.
    validation: "Cohort | None" = field(default=None, repr=False)
    layout: Any = field(default=None, repr=False)  # how its file was read, for `read_like`
    # Settings that a paper fixed for this cohort, such as its horizon.
    protocol: dict[str, Any] = field(default_factory=dict, repr=False)
    any_private: ClassVar[bool] = False  # whether this process has held a private cohort

    def __post_init__(self) -> None:
        Cohort.any_private |= self.private

    def label(self, column: str, unit: bool = False) -> str:
        """The name under which a column appears in the book.

        Parameters
        ----------
        column
            A predictor's name in `X`.
        unit
            Whether to add its unit in brackets.

        Returns
        -------
        str
            The readable name.
        """
        label = self.labels.get(column, str(column))
        return f"{label} ({self.units[column]})" if unit and column in self.units else label

    @cached_property
    def patients(self) -> int:
        """The number of patients, which is below that of rows if some have several."""
        return len(last_rows(self.y))

    @cached_property
    def continuous(self) -> list[str]:
        """Numeric predictors with more than two values."""
        return [name for name in self.X.select_dtypes("number") if self.X[name].nunique() > 2]

    @property
    def discrete(self) -> list[str]:
        """Binary and categorical predictors."""
        continuous = set(self.continuous)
        return [name for name in self.X if name not in continuous]

    def drop(self, columns: Iterable[str]) -> "Cohort":
        """The same patients without these predictors. One that is left out anyway is no error.

        Parameters
        ----------
        columns
            Names of predictors.

        Returns
        -------
        Cohort
            A new cohort. The original is unchanged.
        """
        known = [*self.X, *self.left_out]
        dropped = [find(column, known, "predictor") for column in as_list(columns)]
        X = self.X.drop(columns=dropped, errors="ignore")
        second = self.validation and replace(self.validation, X=self.validation.X[X.columns])
        return replace(self, X=X, validation=second)

    def sample(self, most: int, seed: int = 0, *, fewest_events: int = 0) -> "Cohort":
        """This cohort or, if it has more than `most` patients, a random sample of that many.

        The sample keeps the share of each kind of event. Where events are rare, it grows past
        `most` until it holds `fewest_events` of them, or is the whole cohort.

        Parameters
        ----------
        most
            The number of patients to keep.
        fewest_events
            The number of events that the sample must hold.

        Returns
        -------
        Cohort
            The chosen patients, with all of their rows.
        """
        ends, patients = self.y[last_rows(self.y)], self.patients
        if events := int(ends["event"].sum()):
            most = max(most, ceil(fewest_events * patients / events))
        if patients <= most:
            return self
        shuffled = np.lexsort(
            (np.random.default_rng(seed).random(patients), censored(ends), ~ends["event"])
        )
        chosen = np.isin(patient_codes(self.y), shuffled[np.arange(most) * patients // most])
        X = self.X.iloc[chosen].reset_index(drop=True)
        return replace(self, X=X, y=self.y[chosen], ids=None, rows=None, entry=None)

    def check(self, columns: Iterable[str]) -> list[str]:
        """These predictors as `X` spells them, or an error for the first that it lacks."""
        return [find(column, self.X.columns, "predictor") for column in as_list(columns)]
