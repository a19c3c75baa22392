"""Any classifier as a model of the hazard, on person-period rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from survbook.core.errors import warn
from survbook.core.outcomes import patient_codes, uses
from survbook.core.splits import INNER_FOLDS, inner_folds
from survbook.models.classifiers import fit_weighted, positive_probability
from survbook.models.cloglog import Cloglog, fit_reml
from survbook.models.log_odds import LogOddsCalibration, fit_levels_and_slopes
from survbook.models.mean_curve import calibrate_mean_curve, spread_sample
from survbook.models.person_period import PersonPeriodModel, over_grid, with_time
from survbook.models.probability_forest import ProbabilityForest


class PersonPeriodClassifier(PersonPeriodModel):
    """Any scikit-learn classifier as a model of the hazard in each interval.

    Hazards are multiplied, so a small error in each becomes a large one in the curve, and a forest
    pulls every interval toward the average. The hazards are therefore calibrated: three copies of
    the classifier each leave out a third of the training patients, whose rows then set a level for
    each interval and two slopes on the log-odds. The prediction is the mean of the three.

    Parameters
    ----------
    estimator
        Classifier with `predict_proba`, by default a `ProbabilityForest`. It sees the encoded
        predictors, then one indicator per interval.
    cuts
        Rising times, by default chosen from the training events.
    as_published : bool
        Fit one uncalibrated classifier, and count a partly observed interval as survived in full,
        which understates the risk.
    """

    def __init__(
        self, estimator: Any = None, cuts: Sequence[float] | None = None, as_published: bool = False
    ) -> None:
        self.estimator = estimator
        self.cuts = cuts
        self.as_published = as_published

    def _fit_rows(self, Z: np.ndarray, y: np.ndarray, rows: pd.DataFrame) -> None:
        template = ProbabilityForest() if self.estimator is None else self.estimator
        rows = rows[rows["weight"] > 0]
        self.calibration_: LogOddsCalibration | None = None
        if self.as_published or len(np.unique(patient_codes(y)[rows["patient"]])) < INNER_FOLDS:
            self.estimators_ = [self._train(template, Z, rows)]
        else:
            self._fit_calibrated(template, Z, y, rows)
        if self.estimator is not None:
            self._check_level(Z, np.average(rows["event"], weights=rows["weight"]))

    def _fit_calibrated(
        self, template: Any, Z: np.ndarray, y: np.ndarray, rows: pd.DataFrame
    ) -> None:
        if isinstance(template, ProbabilityForest):
            # The mean of three forests is one forest, so they share out its trees.
            template = clone(template).set_params(
                n_estimators=-(-template.n_estimators // INNER_FOLDS)
            )
        fold = inner_folds(y)
        patient, interval, event, weight = (column.to_numpy() for _, column in rows.items())
        self.estimators_, held_out = [], np.empty((len(Z), self._intervals))
        training = with_even_hazards(Z, rows) if uses(y, "entry") else rows
        for out in (fold == each for each in range(INNER_FOLDS)):
            self.estimators_.append(fitted := self._train(template, Z, training[~out[patient]]))
            held_out[out] = self._scores(fitted, Z[out])
        self.calibration_ = fit_levels_and_slopes(held_out, patient, interval - 1, event, weight)
        some = spread_sample(y)
        curves = np.cumprod(1 - self.calibration_(held_out[some]), axis=1)
        self.mean_curve_ = calibrate_mean_curve(curves, self.edges_[1:], y, some)

    def _train(self, template: Any, Z: np.ndarray, rows: pd.DataFrame) -> Any:
        design = self._design(Z, rows["patient"].to_numpy(), rows["interval"].to_numpy() - 1)
        weight = None if self.as_published else rows["weight"].to_numpy()
        return fit_weighted(template, design, rows["event"].to_numpy(), weight)

    def _check_level(self, Z: np.ndarray, observed: float) -> None:
        """Point out a classifier that inflates the rare class, as class weights make it do."""
        predicted = np.median(self._scores(self.estimators_[0], np.zeros_like(Z[:1])))  # centred
        if predicted > 2 * observed + 0.1:
            warn(
                f"{type(self.estimator).__name__} gives an average patient a hazard of "
                f"{predicted:.2f} where {observed:.2f} of the rows have the event, so without "
                "calibration its curves are far too low. Leave out any class weights."
            )

    def _hazards(self, Z: np.ndarray) -> np.ndarray:
        scores = (self._scores(each, Z) for each in self.estimators_)
        if self.calibration_ is None:
            return next(scores)
        curves = sum(np.cumprod(1 - self.calibration_(each), axis=1) for each in scores)
        return self.mean_curve_.hazards(np.asarray(curves) / INNER_FOLDS)

    def _scores(self, fitted: Any, Z: np.ndarray) -> np.ndarray:
        def score(patient: np.ndarray, interval: np.ndarray) -> np.ndarray:
            return positive_probability(fitted, self._design(Z, patient, interval))

        return over_grid(score, len(Z), self._intervals)

    def _design(self, Z: np.ndarray, patient: np.ndarray, interval: np.ndarray) -> np.ndarray:
        return with_time(Z, patient, np.eye(self._intervals, dtype=np.float32)[interval])

    @property
    def _intervals(self) -> int:
        return len(self.edges_) - 1


def with_even_hazards(Z: np.ndarray, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, weighted to give a patient one hazard in all intervals. Calibration undoes that.

    With delayed entry or start-stop rows, a predictor can tell the time: a treatment is rare early
    and common late. A tree would use it in place of the interval, and so give it a false effect.
    The crude hazards would not do, since they fall as the sickest leave. So a ridge GLM gives them.
    """
    glm = Cloglog(Z, rows)
    is_slope = np.arange(len(glm.start)) >= glm.intervals
    rule = glm.hazard_rule(fit_reml(glm, np.eye(min(Z.shape[1], 1), 1) * is_slope).coef)
    hazard = rule(np.zeros_like(Z[:1]))[0, rows["interval"] - 1].clip(max=0.9)
    overall = min(np.average(rows["event"], weights=rows["weight"]), 0.9)
    odds_ratio = hazard / (1 - hazard) / (overall / (1 - overall))
    return rows.assign(weight=rows["weight"] * np.where(rows["event"], 1, odds_ratio))
