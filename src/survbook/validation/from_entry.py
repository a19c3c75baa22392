"""Predictions that start where each patient's own follow-up does, as every score needs them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from survbook.core.curves import conditional, two_states
from survbook.core.late_entry import ThinStretches, since, too_few_at_risk
from survbook.core.outcomes import field, outcome
from survbook.models.adapters import final_step, survival_from, unwrap
from survbook.models.base import SurvivalModel
from survbook.models.encoder import take_rows


class FromEntry(NamedTuple):
    """No risk starts before `start`, so only the `rows` that outlast it can be scored."""

    start: float
    rows: np.ndarray
    y: np.ndarray  # those rows' follow-up from then on
    given: np.ndarray  # where the risk starts, for every row

    @classmethod
    def of(cls, y: np.ndarray, start: float) -> Self:
        rows = np.flatnonzero(y["time"] > start) if start else np.arange(len(y))
        return cls(start, rows, since(y, start), np.maximum(field(y, "entry"), start))

    def predict(self, survival: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, ...]:
        """`survival(given)` from each row's own start, and from a shared one, which ranks them."""
        own = survival(self.given)
        return own, survival(np.full(len(own), self.start)) if np.ptp(self.given) else own


def from_entry(fitted: Any, X: Any, y: np.ndarray, t: float) -> FromEntry:
    """Each row's own entry or, if that is later, the first time from which the model can tell."""
    return FromEntry.of(y, _thin_stretches(fitted, X).start_for(t))


def before_horizon(fitted: Any, X: Any, y: np.ndarray, t: float) -> FromEntry:
    """`from_entry`, or a refusal if no risk can start before `t`."""
    if (followed := from_entry(fitted, X, y, t)).start >= t:
        raise too_few_at_risk(followed.start)
    return followed


def _is_ours(fitted: Any) -> bool:
    """Whether this is one of our models, perhaps inside a pipeline or a search."""
    return isinstance(final_step(fitted), SurvivalModel)


def _thin_stretches(fitted: Any, X: Any) -> ThinStretches:
    if not isinstance(fitted, SurvivalModel):
        survival_from(fitted, X[:1], [0])  # which says what is wrong if the model cannot take X
    model = unwrap(fitted, X[:1])[0] if _is_ours(fitted) else fitted
    if isinstance(model, SurvivalModel):
        model._check_fitted()
        return model.thin_
    # A lifelines fitter keeps its training outcome, under one of two names for the entries.
    if (entry := getattr(model, "entries", getattr(model, "entry", None))) is None:
        return ThinStretches(outcome([], []))
    kept = model.event_observed, model.durations, np.maximum(entry, 0)
    return ThinStretches(outcome(*map(np.asarray, kept)))


def survival_given(fitted: Any, X: Any, t: float, given: np.ndarray) -> np.ndarray:
    """Each row's chance of no event between its time in `given` and `t`, from any fitted model."""
    if _is_ours(fitted):
        model, X = unwrap(fitted, X)
        return model.predict_survival(X, [t], given=given)[:, 0]
    if not given.any():
        return survival_from(fitted, X, [t])[:, 0]

    def states(rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        return two_states(survival_from(fitted, take_rows(X, rows), times))

    return conditional(states, np.array([t]), given)[:, 0, 0]


def where_risks_start(start: float) -> str:
    if not start:
        return "Each risk starts at the patient's own entry."
    return (
        f"Each risk starts at the patient's own entry, or at {start:g} if that is later, because "
        "too few of the training patients were under observation before then."
    )
