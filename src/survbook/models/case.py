"""Classification-augmented survival estimation (Shourabizadeh et al., 2025), and its correction."""

import warnings
from functools import cached_property
from typing import Any, Literal

import numpy as np
import xgboost
from sklearn.linear_model import RidgeCV

from survbook.core.curves import interpolate
from survbook.core.errors import FitWarning, InputError, check_whole, unknown, warn
from survbook.core.expand import published_labels
from survbook.core.risk_sets import event_times, last_time, product_limit
from survbook.core.splits import inner_folds
from survbook.core.time_grid import choose_periods
from survbook.models.base import SurvivalModel
from survbook.models.bbq import ABBQ, BBQ
from survbook.models.boosted_hazard import BoostedHazard
from survbook.models.classifiers import check_classifier, fit_shares, positive_probability
from survbook.models.log_odds import fit_levels
from survbook.models.mean_curve import chance_alive, spread_sample
from survbook.models.person_period import over_grid, with_time
from survbook.models.temporal_shap import TemporalShap
from survbook.models.tuning import tuned_calibrator, tuned_classifier

CALIBRATORS = {"bbq": BBQ, "abbq": ABBQ, None: None}
# An event at 0.3 falls within three periods of 0.1, whichever way the computer rounds them.
JUST_AFTER = 1 + 1e-10


class CASE(TemporalShap, SurvivalModel):
    """A classifier of "alive at period τ?", given the predictors and τ.

    As published, the dead give a row for every period while the censored stop, so survival comes
    out too low. By default each censored patient's remaining rows are filled in with the chance of
    being alive, S(τ | x) / S(c | x), from a `BoostedHazard`, and the curves never rise.

    Parameters
    ----------
    estimator
        Classifier, by default XGBoost with settings that follow the cohort's size. It sees the
        encoded predictors, then τ.
    period, n_periods
        The length and the number of periods, by default chosen from the data. Unless `n_periods` is
        given, the corrected form adds one last period that runs to the longest follow-up.
    as_published : bool
        The paper's rows and its ABBQ calibration. The curves may rise; they are cut off at 1.
    calibration : "auto", "abbq", "bbq" or None
        Fitted on out-of-fold scores. "auto" is ABBQ as published and none otherwise.
    trials
        Rounds of Bayesian optimisation of the classifier's settings, in the training data.
    max_rows : int, "auto" or None
        A larger cohort is trained on evenly spread periods of each patient, at least one each.
        "auto" is 400,000, and proportionally fewer beyond 100 columns.
    random_state
        Seed.

    Attributes
    ----------
    times_
        The end of each period.
    calibrator_
        The fitted `ABBQ` or `BBQ`, whose `bins` were tuned, or None.
    """

    precision = np.float32

    def __init__(
        self,
        estimator: Any = None,
        period: float | None = None,
        n_periods: int | None = None,
        as_published: bool = False,
        calibration: str | None = "auto",
        trials: int = 0,
        max_rows: int | Literal["auto"] | None = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.period = period
        self.n_periods = n_periods
        self.as_published = as_published
        self.calibration = calibration
        self.trials = trials
        self.max_rows = max_rows
        self.random_state = random_state

    @property
    def handles(self) -> tuple[str, ...]:
        return ("patient",) if self.as_published else super().handles

    def _fit(self, Z: np.ndarray, y: np.ndarray) -> None:
        check_whole(0, trials=self.trials)
        if self.max_rows not in ("auto", None) and not isinstance(self.max_rows, float):
            check_whole(1, max_rows=self.max_rows)
        usual = "abbq" if self.as_published else None
        calibration = usual if self.calibration == "auto" else self.calibration
        if calibration not in CALIBRATORS:
            raise unknown("calibration", calibration, ["auto", *CALIBRATORS])
        self._lay_out_periods(y)
        most = 400_000 / max(1, Z.shape[1] / 100) if self.max_rows == "auto" else self.max_rows
        self.rows_each_ = int(np.clip((most or np.inf) / len(y), 1, self.n_periods_))
        self.template_ = self._default_classifier(y) if self.estimator is None else self.estimator
        check_classifier(self.template_)
        # Kept for the out-of-fold scores, which are computed only if something asks for them.
        self.training_ = Z, y

        self.rows_ = self._rows(Z, y)
        if self.trials:
            self.template_ = tuned_classifier(
                self.template_, self._loss, self.trials, self.random_state
            )
        self.estimator_ = self._train(self.template_, self.rows_)
        self.calibrator_, self.levels_ = None, None
        patient, period, label = self.rows_
        if kind := CALIBRATORS[calibration]:
            scores, fold = self.out_of_fold_[patient, period], self.fold_[patient]
            self.calibrator_ = tuned_calibrator(kind, scores, label, fold, self.random_state)
        elif not self.as_published:
            # A classifier smooths over τ, so the first and last periods come too near the rest.
            scores = positive_probability(self.estimator_, with_time(Z, patient, period + 1))
            self.levels_ = fit_levels(scores, label, period, self.n_periods_)

    def _lay_out_periods(self, y: np.ndarray) -> None:
        self.period_, count = choose_periods(y, self.period, self.n_periods)
        if self.period_ > (last := last_time(y)):
            warn(f"One period, {self.period_:g}, outlasts all follow-up, which ends at {last:g}.")
        self.times_ = self.risk_times_ = self.period_ * np.arange(1, count + 1)
        if self.n_periods is None and not self.as_published and last > self.times_[-1] * JUST_AFTER:
            self.times_ = np.append(self.times_, last)
        self.n_periods_, self.last_time_ = len(self.times_), float(min(last, self.times_[-1]))
        self.kaplan_meier_ = product_limit(y)

    def _default_classifier(self, y: np.ndarray) -> xgboost.XGBClassifier:
        # A patient's rows repeat one outcome, so leaves are sized in patients and depth in events.
        events = y["event"].sum()
        return xgboost.XGBClassifier(
            n_estimators=150 if self.as_published else int(np.clip(events / 3, 30, 150)),
            learning_rate=0.1,
            max_bin=max(64, self.n_periods_ + 1),
            max_depth=int(np.clip(np.log2(events) / 2 - 1.5, 2, 6)),
            min_child_weight=self.rows_each_ * min(2, len(y) / 200),
            random_state=self.random_state,
        )

    def _rows(self, Z: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
        """The training rows as patient, period (from 0) and label."""
        each, random = self.rows_each_, np.random.default_rng(self.random_state)
        spread = (np.arange(each) + random.random((len(y), 1))) * self.n_periods_ / each
        patient, period = np.repeat(np.arange(len(y)), each), spread.astype(int).ravel()
        label = self._labels(Z, y, patient, period)
        known = ~np.isnan(label)
        return patient[known], period[known], label[known]

    def _labels(
        self, Z: np.ndarray, y: np.ndarray, patient: np.ndarray, period: np.ndarray
    ) -> np.ndarray:
        """For each row, whether the patient is alive at the period's end. NaN drops the row."""
        if self.as_published:
            return published_labels(y, self.period_, patient, period + 1)
        ends = self.times_[period] * JUST_AFTER
        if y["event"].all():
            return (y["time"][patient] > ends).astype(float)
        sample, model = spread_sample(y), BoostedHazard(random_state=self.random_state)
        # A rare level may be absent from the sample, which the user need not hear about.
        with warnings.catch_warnings(action="ignore", category=FitWarning):
            model.fit(Z[sample], y[sample])
        at_end, at_exit = np.ones((2, len(patient)))
        unseen = ~y["event"][patient] & (y["time"][patient] <= ends)
        censored, who = np.unique(patient[unseen], return_inverse=True)
        if len(censored):
            hazards = model.predict_hazard(Z[censored])
            at_end[unseen] = model.curves_from(hazards[who], ends[unseen, None])[:, 0]
            at_exit[unseen] = model.curves_from(hazards, y["time"][censored, None])[who, 0]
        return chance_alive(y[patient], ends, at_end, at_exit)

    def _train(self, template: Any, rows: tuple[np.ndarray, ...]) -> Any:
        patient, period, label = rows
        return fit_shares(template, with_time(self.training_[0], patient, period + 1), label)

    def _scores(self, classifier: Any, Z: np.ndarray) -> np.ndarray:
        def score(patient: np.ndarray, period: np.ndarray) -> np.ndarray:
            return positive_probability(classifier, with_time(Z, patient, period + 1))

        return over_grid(score, len(Z), self.n_periods_)

    @cached_property
    def fold_(self) -> np.ndarray:
        """Each training patient's inner fold, which tuning and calibration share."""
        return inner_folds(self.training_[1], self.period, self.n_periods, self.random_state)

    def _held_out_scores(self, template: Any, out: np.ndarray) -> np.ndarray:
        inside = ~out[self.rows_[0]]
        classifier = self._train(template, tuple(column[inside] for column in self.rows_))
        return self._scores(classifier, self.training_[0][out])

    def _loss(self, template: Any) -> float:
        """The Brier score of the first inner fold's rows."""
        out, (patient, period, label) = self.fold_ == 0, self.rows_
        scores = np.zeros((len(out), self.n_periods_))
        scores[out] = self._held_out_scores(template, out)
        return float(np.mean((scores[patient, period] - label)[out[patient]] ** 2))

    @cached_property
    def out_of_fold_(self) -> np.ndarray:
        scores = np.empty((len(self.fold_), self.n_periods_))
        for out in (self.fold_ == each for each in np.unique(self.fold_)):
            scores[out] = self._held_out_scores(self.template_, out)
        return scores

    def _curves(self, scores: np.ndarray) -> np.ndarray:
        """Survival at the end of each period."""
        if self.calibrator_ is not None:
            scores = self.calibrator_.predict(scores).clip(0, 1)
        if self.levels_ is not None:
            scores = self.levels_(scores)
        # Sorting is the repair that cannot move a curve away from any falling truth.
        return scores if self.as_published else -np.sort(-scores, axis=1)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        curves = self._curves(self._scores(self.estimator_, Z))
        shape = None if self.as_published else self.kaplan_meier_
        return interpolate(curves, self.times_ * JUST_AFTER, times * JUST_AFTER, shape)

    def predict_scores(self, X: Any) -> np.ndarray:
        """The classifier's own probability at each period, before calibration.

        Returns
        -------
        array (n, periods)
            The chance of being alive at each of `times_`.
        """
        Z = self._encode(X)
        return self._scores(self.estimator_, Z)

    def predict_time(
        self, X: Any, method: str = "regression", threshold: float = 0.5
    ) -> np.ndarray:
        """A survival time for each patient, in the unit of `y`.

        "threshold" is the last period with survival at or above `threshold`, and "gradient" the end
        of the period with the steepest fall. "regression" is a ridge regression on the predictors
        and the curve, fitted to the out-of-fold curves of the training patients who had the event.
        It therefore estimates when the event comes *if it is seen*, which is too early for others.

        Parameters
        ----------
        method : "regression", "threshold" or "gradient"
        threshold
            The chance of survival that the method "threshold" looks for.

        Returns
        -------
        array (n,)
            The predicted times.
        """
        Z = self._encode(X)
        if self.competing_:
            raise InputError(
                "With competing events (the field 'competing'), the event may never come, so "
                "there is no time to predict."
            )
        curves = self._curves(self._scores(self.estimator_, Z))
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold is a probability, from 0 to 1, not {threshold!r}.")
        if method == "threshold":
            return np.max((curves >= threshold) * self.times_, axis=1)
        if method == "gradient":
            return self.times_[np.diff(curves, axis=1, prepend=1).argmin(axis=1)]
        if method == "regression":
            return self.time_regression_.predict(np.hstack([Z, curves])).clip(0)
        raise unknown("method", method, ["threshold", "gradient", "regression"])

    @cached_property
    def time_regression_(self) -> RidgeCV:
        Z, y = self.training_
        inputs = np.hstack([Z, self._curves(self.out_of_fold_)])
        return RidgeCV(np.logspace(-2, 4, 13)).fit(inputs[y["event"]], event_times(y))
