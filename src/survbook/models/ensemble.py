"""A weighted average of a few unlike models."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from survbook.core.curves import interpolate
from survbook.core.errors import FitWarning, InputError
from survbook.core.outcomes import field, last_rows, uses
from survbook.core.risk_sets import at_risk, censored, event_by, product_limit
from survbook.core.splits import repeated_folds
from survbook.core.time_grid import event_quantiles
from survbook.core.weights import weights_over
from survbook.models.adapters import as_survival_model
from survbook.models.base import SurvivalModel
from survbook.models.boosted_hazard import BoostedHazard
from survbook.models.case import CASE
from survbook.models.censoring_weights import follow_up_weights
from survbook.models.cox import Cox
from survbook.models.encoder import Encoder, as_frame
from survbook.models.log_logistic import LogLogistic
from survbook.models.log_odds import LogOddsCalibration
from survbook.models.stacking import BrierTarget, stacking_slope, stacking_weights, stretch
from survbook.models.survival_forest import SurvivalForest

FOLDS = 4
ENOUGH_HELD_OUT = 2000
# With fewer events, CASE adds time and no accuracy.
EVENTS_FOR_CASE = 1000
# The forest takes most of the time, and its weight needs fewer trees than its curves do.
FOREST, TREES, TREES_IN_A_FOLD = "Survival forest", 150, 40


class Ensemble(SurvivalModel):
    """Stacked survival curves: a safe choice when you do not know which model suits the data.

    The weights are non-negative, add up to 1, and minimise the adjusted integrated Brier score of
    out-of-fold curves. An average of cautious models is underconfident, so its log-odds are then
    multiplied by a slope, which is chosen in the same way and leaves the mean curve where it was.
    With few events the score is mostly noise, so the weights stay near equal and the slope near 1.

    Parameters
    ----------
    models
        Models by name; by default `Cox`, `BoostedHazard`, a log-logistic regression,
        `SurvivalForest` and `CASE`. The two regressions need three events for each coefficient, and
        CASE needs 1,000 events. scikit-survival's estimators and lifelines' regression fitters can
        be among them.
    random_state
        Seed of the folds and of the default models.

    Attributes
    ----------
    weights_
        Series of each model's weight.
    slope_
        Above 1, the patients' risks are moved apart, and below 1 they are moved together.
    """

    once_per_cause = False  # its models deal with competing events, and their risks are averaged

    def __init__(
        self, models: Mapping[str, Any] | None = None, random_state: int | None = 0
    ) -> None:
        self.models = models
        self.random_state = random_state

    @property
    def handles(self) -> tuple[str, ...]:
        given = [as_survival_model(model) for model in (self.models or {}).values()]
        features = ("competing", "entry", "patient")
        return tuple(each for each in features if all(each in model.handles for model in given))

    def _learn(self, X: Any, y: np.ndarray) -> None:
        frame = as_frame(X)
        given = self.models or self._default_models(frame, y)
        templates = {name: as_survival_model(model) for name, model in given.items()}
        self.risk_times_ = np.quantile(y["time"], 0.9) * np.arange(1, 21) / 20
        self.knots_ = np.union1d(self.risk_times_, event_quantiles(y))
        self.shape_ = product_limit(y)
        self.weights_, self.slope_ = pd.Series(1 / len(templates), list(templates)), 1.0
        self.stretch_: LogOddsCalibration | None = None
        if y["event"][last_rows(y)].sum() >= 2 * FOLDS:
            self._stack(templates, frame, y, self.risk_times_)
        used = self.weights_.index[self.weights_ > 0]
        self.models_ = {name: clone(templates[name]).fit(X, y) for name in used}
        self.last_time_ = min(model.last_time_ for model in self.models_.values())
        self.n_features_in_ = frame.shape[1]

    def _default_models(self, X: pd.DataFrame, y: np.ndarray) -> dict[str, Any]:
        events, leaf = y["event"].sum(), int(np.clip(len(y) ** 0.5 / 3, 5, 50))
        # Unpenalised, Cox needs a few events for each coefficient.
        models: dict[str, Any] = {"Cox": Cox()} if events >= 3 * _coefficients(X) else {}
        models["Boosted hazard"] = BoostedHazard(random_state=self.random_state)
        if not uses(y, "entry"):
            if "Cox" in models:
                models["Log-logistic"] = LogLogistic()
            models[FOREST] = SurvivalForest(TREES, leaf, "sqrt", self.random_state)
            if events >= EVENTS_FOR_CASE:
                models["CASE (corrected)"] = CASE(random_state=self.random_state)
        return models

    def _stack(
        self, templates: Mapping[str, Any], X: pd.DataFrame, y: np.ndarray, times: np.ndarray
    ) -> None:
        if not self.models and FOREST in templates:
            smaller = clone(templates[FOREST]).set_params(n_estimators=TREES_IN_A_FOLD)
            templates = {**templates, FOREST: smaller}
        curves, tested, fold = self._out_of_fold(templates, X, y)
        # A time can be scored if someone is under observation after it.
        times = times[at_risk(y[tested], np.nextafter(times, np.inf)) > 0]
        scored = curves[:, np.searchsorted(self.knots_, times)]
        target = _brier_target(X.iloc[tested], y[tested], times)
        self.weights_[:] = weights = stacking_weights(scored, target)
        if uses(y, "entry"):
            return  # each patient is scored from their own entry, so no one curve can be stretched
        self.slope_ = stacking_slope(scored @ weights, fold, target)
        self.stretch_ = stretch((curves @ weights).clip(0, 1), self.slope_)

    def _out_of_fold(
        self, templates: Mapping[str, Any], X: pd.DataFrame, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Curves (patients, knots, models), with those patients' positions and their folds."""
        curves, tested = [], []
        for train, test in repeated_folds(y, FOLDS, seed=self.random_state):
            with warnings.catch_warnings(action="ignore", category=FitWarning):
                fits = (clone(each).fit(X.iloc[train], y[train]) for each in templates.values())
                entry = field(y[test], "entry")
                held_out = [fit.curves(X.iloc[test], self.knots_, entry) for fit in fits]
            curves.append(np.stack(held_out, -1))
            tested.append(test)
            if sum(map(len, tested)) >= ENOUGH_HELD_OUT:
                break
        fold = np.repeat(np.arange(len(tested)), [len(test) for test in tested])
        return np.concatenate(curves), np.concatenate(tested), fold

    def _encode(self, X: Any) -> Any:
        """Each model encodes for itself."""
        self._check_fitted()
        return X

    def _states(self, X: Any, times: np.ndarray) -> np.ndarray:
        asked = np.concatenate([self.knots_, times, [self.last_time_]])
        states = self._average(lambda model: model._states(X, asked))
        at_knots, later = np.split(states, [len(self.knots_)], axis=1)
        spared = self._stretched(1 - at_knots[..., 1], asked[len(self.knots_) :])
        # Of those who never have the event, the same share as before has a competing event.
        share = later[:, :-1, 2] / (later[:, -1:, 0] + later[:, -1:, 2]).clip(1e-300)
        spared, competing = spared[:, :-1], share.clip(max=1) * spared[:, -1:]
        return np.stack([np.maximum(spared - competing, 0), 1 - spared, competing], axis=-1)

    def _survival(self, Z: Any, times: np.ndarray) -> np.ndarray:
        curves = self._average(lambda model: model.curves(Z, self.knots_))
        return self._stretched(curves, times)

    def _average(self, predict: Callable[[Any], np.ndarray]) -> np.ndarray:
        total = sum(self.weights_[name] * predict(model) for name, model in self.models_.items())
        return np.clip(total / sum(self.weights_[name] for name in self.models_), 0, 1)

    def _stretched(self, at_knots: np.ndarray, times: np.ndarray) -> np.ndarray:
        curves = at_knots if self.stretch_ is None else self.stretch_(at_knots)
        return interpolate(np.minimum.accumulate(curves, axis=1), self.knots_, times, self.shape_)


def _coefficients(X: pd.DataFrame) -> int:
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        return len(Encoder().fit(X[:ENOUGH_HELD_OUT]).kept_)


def _brier_target(X: pd.DataFrame, y: np.ndarray, times: np.ndarray) -> BrierTarget:
    """The plain score can reward a model for predicting the event wherever follow-up is short.

    The adjusted one does not, but it needs enough censored patients for a model of censoring.
    """
    weight = weights_over(y, times).clip(max=50)
    # A user's own pipelines may take columns that the encoder refuses.
    with suppress(InputError):
        if not uses(y, "entry") and censored(y).sum() >= 5 * _coefficients(X):
            weight = follow_up_weights(X, y, times)
    return BrierTarget(~event_by(y, times), weight, y["event"].sum())
