"""The parametric member of `Ensemble`."""

import numpy as np
from scipy.special import expit

from survbook.core.newton import RIDGE, Derivatives, cross_product, linear_predictor, maximise
from survbook.core.time_grid import event_quantiles
from survbook.models.base import SurvivalModel
from survbook.models.mean_curve import calibrate_mean_curve, spread_sample

PENALTY = 8  # the precision of a log odds ratio per standard deviation, before any data


class LogLogistic(SurvivalModel):
    """A ridge regression in which the log-odds of the event by t are linear in log t.

    Its hazard ratios fade with time, unlike Cox's. A straight line cannot follow every cohort's
    mean curve, so that curve is calibrated afterwards.
    """

    def _fit(self, Z: np.ndarray, y: np.ndarray) -> None:
        # A time of 0 has no logarithm, so it counts as half of the shortest other.
        time = np.maximum(y["time"], y["time"][y["time"] > 0].min(initial=self.last_time_ or 1) / 2)
        self.centre_, event = np.log(time).mean(), y["event"]
        design = np.column_stack([np.log(time) - self.centre_, np.ones(len(y)), Z])
        is_shape = np.eye(design.shape[1])[0]

        def likelihood(coef: np.ndarray) -> tuple[float, Derivatives]:
            log_odds, events = design @ coef, event.sum()
            value = event @ log_odds - (1 + event) @ np.logaddexp(0, log_odds)

            def derivatives() -> tuple[np.ndarray, np.ndarray]:
                risk = expit(log_odds)
                score = (event - (1 + event) * risk) @ design + is_shape * events / coef[0]
                information = cross_product(design, (1 + event) * risk * (1 - risk))
                return score, information + np.diag(is_shape * events / coef[0] ** 2)

            return value + events * np.log(coef[0]), derivatives

        penalty = np.append([RIDGE, RIDGE], np.full(Z.shape[1], PENALTY))
        self.coef_ = maximise(likelihood, is_shape, penalty)[0]
        knots, some = event_quantiles(y), spread_sample(y)
        self.calibration_ = calibrate_mean_curve(self._regression(Z[some], knots), knots, y, some)

    def _risk(self, Z: np.ndarray) -> np.ndarray:
        return self.coef_[1] + linear_predictor(Z, self.coef_[2:])

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.calibration_.at(self._regression(Z, self.calibration_.knots), times)

    def _regression(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return expit(-self._risk(Z)[:, None] - self.coef_[0] * (np.log(times) - self.centre_))
