"""Predictions for patients whom a model has not seen, and their scores."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from survbook.core.cohort import FEWEST, Cohort
from survbook.core.errors import NotApplicable
from survbook.core.late_entry import ThinStretches
from survbook.core.outcomes import cause_specific, field, uses
from survbook.core.risk_sets import event_by, standard_error
from survbook.core.splits import repeated_folds
from survbook.core.weights import MarginalWeights
from survbook.models.base import SurvivalModel
from survbook.models.censoring_weights import weights_for
from survbook.report import page, privacy
from survbook.report.study.context import Context
from survbook.validation import standard_errors
from survbook.validation.experiments import pooled, score_splits
from survbook.validation.external import validate_risks
from survbook.validation.from_entry import FromEntry
from survbook.validation.measures import Measures

QUICK_TO_FIT = ("cox", "glm", "kaplan_meier")
Z = 1.96  # for a 95% interval


def testable(context: Context) -> tuple[Cohort, float]:
    """The cohort to fit to and the time from which risks can run, or else the part ends here."""
    cohort = for_scoring(context.modelled)
    try:
        page.require(cohort.X.shape[1], "The cohort has no predictors.")
        page.require_models(cohort)
        start = ThinStretches(cohort.y).start_for(context.horizon)
        reason = obstacle(context, cohort, start)
        page.require(not reason, f"The cohort has {reason}.")
    except NotApplicable as error:
        page.contribute("performance", f"**No model was tested.** {error}")
        raise
    return cohort, start


def for_scoring(cohort: Cohort) -> Cohort:
    """Start-stop rows are scored on the order of the event's own hazard."""
    return replace(cohort, y=cause_specific(cohort.y)) if uses(cohort.y, "start-stop") else cohort


def obstacle(context: Context, cohort: Cohort, start: float) -> str:
    """What a cohort has that stops it from being scored at the horizon, if anything."""
    y, t = cohort.y, context.horizon
    if start >= t:
        return f"too few patients under observation before {context.when}"
    if privacy.patients(cohort, event_by(y, t) & (y["time"] > start)) < FEWEST:
        return f"fewer than {FEWEST} patients with the event by {context.when}"
    if (
        privacy.patients(cohort, ~event_by(y, t) & (y["time"] >= t) & (field(y, "entry") < t))
        < FEWEST
    ):
        return f"fewer than {FEWEST} patients who were followed event-free to {context.when}"
    return ""


@dataclass(frozen=True)
class Predictions:
    """Each row's survival to `t` from its own entry, and for `ranking` from one shared start."""

    cohort: Cohort
    t: float
    survival: np.ndarray
    ranking: np.ndarray

    @cached_property
    def measures(self) -> pd.DataFrame:
        X, y = self.cohort.X, self.cohort.y
        if uses(y, "start-stop"):
            return self._concordance()
        table = validate_risks(1 - self.survival, y, self.t, X=X)
        if uses(y, "entry"):  # a late entry shortens the window, which must not affect the order
            ranked, rows = validate_risks(1 - self.ranking, y, self.t, X=X), table.index[:2]
            table.loc[rows] = ranked.loc[rows]
        return table

    @property
    def scored(self) -> np.ndarray:
        """Whether each row counts in the measures."""
        return ~np.isin(np.arange(len(self.survival)), self.measures.attrs.get("left_out", []))

    def beats(self, other: "Predictions") -> bool:
        """Whether the Brier score is lower than the other's, beyond the 95% interval."""
        weights = weights_for(self.cohort.y, self.t, self.cohort.X)
        of = Measures(weights, self.survival[weights.rows], self.t)
        ours, theirs = (
            (1 - each.survival[weights.rows] - of.happened) ** 2 for each in (self, other)
        )
        return of.mean(theirs - ours) > Z * standard_error(of.y, of.on_mean(theirs - ours))

    def _concordance(self) -> pd.DataFrame:
        of = Measures(MarginalWeights(self.cohort.y, np.array([self.t])), self.ranking, self.t)
        values = of.concordance() + Z * standard_errors.concordance(of) * np.array([0, -1, 1])
        index = pd.Index(["concordance"], name="measure")
        return pd.DataFrame([values.clip(0, 1)], index, ["estimate", "lower", "upper"])


def predicted(fitted: SurvivalModel, cohort: Cohort, t: float, start: float) -> Predictions:
    return _after(start, cohort, t, **_predict(t, start, fitted, cohort.X, cohort.y))


def cross_validated(context: Context, cohort: Cohort, start: float, folds: int) -> Predictions:
    splits, t = repeated_folds(cohort.y, folds, seed=context.seed), context.horizon
    models, jobs = {"Model": context.model()}, 1 if context.model_name in QUICK_TO_FIT else None
    scorer = partial(_predict, t, start)
    by_fold = score_splits(models, cohort.X, cohort.y, splits, scorer, seed=context.seed, jobs=jobs)
    order = np.argsort(np.concatenate([test for _, test in splits]))
    survival, ranking = (pooled(by_fold, "Model", each)[order] for each in ("survival", "ranking"))
    return _after(start, cohort, t, survival, ranking)


def _predict(
    t: float, start: float, fitted: SurvivalModel, X: pd.DataFrame, y: np.ndarray
) -> dict[str, np.ndarray]:
    followed, times = FromEntry.of(y, start), np.array([t])
    survival, ranking = followed.predict(lambda given: fitted.curves(X, times, given)[:, 0])
    return {"survival": survival, "ranking": ranking}


def _after(
    start: float, cohort: Cohort, t: float, survival: np.ndarray, ranking: np.ndarray
) -> Predictions:
    """Follow-up that ended before the risks start cannot be scored."""
    _, rows, y, _ = FromEntry.of(cohort.y, start)
    later = replace(cohort, X=cohort.X.iloc[rows], y=y)
    return Predictions(later, t, survival[rows], ranking[rows])
