"""The regression of what happened on what was predicted: the calibration slope and curve."""

import numpy as np

from survbook.core.errors import NoScore
from survbook.core.newton import UNBOUNDED
from survbook.core.outcomes import replaced, uses
from survbook.core.partial_likelihood import RiskSets, fit_cox
from survbook.core.risk_sets import event_by
from survbook.core.weights import Weights
from survbook.models.formula_encoder import spline_columns
from survbook.validation.grouped_cox import GroupedCox

KNOTS = [0.1, 0.5, 0.9]  # Harrell's quantiles for a spline with three knots
PIECES = 10  # of follow-up, in each of which a competing event has one weight
HEAVY_TIES = 0.05  # below this `_tied_share`, Efron's method is within 1% of the exact slope


def cloglog(survival: np.ndarray) -> np.ndarray:
    """log(-log survival). A risk of 0 or 1 is taken to be rounded.

    It moves halfway to the nearest other risk, but by at most 0.005, so that it is no outlier.
    """
    risk = 1 - survival
    lowest, least_risk = (each[each > 0].min(initial=0.01) for each in (survival, risk))
    hazard = -np.log(np.where(survival > 0, survival, max(lowest / 2, 1e-323)))
    return np.log(np.where(risk > 0, hazard, least_risk / 2))


class Recalibration:
    """The risk by `t` as a function of the predicted one: a line or a spline, on the cloglog scale.

    It is a Cox model of the follow-up to `t`. A patient with a competing event stays at risk, as in
    Fine and Gray's model. With delayed entry each risk covers another stretch of time, so the order
    of the events says nothing, and they all count as tied.
    """

    def __init__(self, weights: Weights, survival: np.ndarray, t: float, smooth: bool) -> None:
        y = weights.y
        if not (event := event_by(y, t)).any():
            raise NoScore(f"Calibration needs an event by {t:g}.")
        score = cloglog(survival)
        self.centre, self.scale = score.mean(), score.std() if np.ptp(score) > 1e-9 else 0.0
        self.knots = _spline_knots(score) if smooth and self.scale else None
        self.own_design = self.design(score)
        Z = self.own_design[:, 1:]
        perfect = np.array([self.scale, 0])[: Z.shape[1]]  # where the search starts
        self.weights, self.rows = weights, np.arange(len(y))
        self.fit: GroupedCox | _OrdinaryCox
        if uses(y, "entry"):
            self.fit = GroupedCox(Z, np.full(len(y), t), event, weights.weight, perfect)
        elif uses(y, "competing"):
            self.rows, time, weight = _kept_at_risk(weights, event)
            self.fit = GroupedCox(Z[self.rows], time, event[self.rows], weight, perfect)
        elif _tied_share(y["time"], event) > HEAVY_TIES:
            self.fit = GroupedCox(Z, y["time"], event, np.ones(len(y)), perfect)
        else:
            self.fit = _OrdinaryCox(Z, replaced(y, event=event), perfect)

    def design(self, score: np.ndarray) -> np.ndarray:
        """A column of ones, then the score and its spline term if the predictions allow them."""
        columns = [np.ones(len(score))]
        if self.scale:
            columns.append((score - self.centre) / self.scale)
        if self.knots is not None:
            columns += [each / self.scale for each in spline_columns(score, self.knots)]
        return np.array(columns).T

    def fitted(self) -> np.ndarray:
        """For each row, the cloglog of the observed risk among patients with its prediction."""
        return self.own_design @ self.fit.coef

    def slope(self) -> float:
        if not self.scale:
            raise NoScore("A calibration slope needs predictions that differ.")
        if self.fit.covariance[-1, -1] > UNBOUNDED:
            raise NoScore("The slope is infinite, since the risks order the events perfectly.")
        return float(self.fit.coef[1] / self.scale)

    def influence(self) -> np.ndarray:
        """How much each row moves each coefficient."""
        direct = self.fit.influence().T
        if uses(self.weights.y, "entry"):
            return np.column_stack([self.weights.influence(each) for each in direct])
        return np.column_stack([np.bincount(self.rows, each) for each in direct])


def _kept_at_risk(weights: Weights, event: np.ndarray) -> tuple[np.ndarray, ...]:
    """Rows, times and weights in which a competing event is followed until it would be censored.

    That time is unknown, so the row is shared out over a few, each with its chance.
    """
    y, times = weights.y, np.sort(weights.y["time"][event])
    rivals, others = np.flatnonzero(y["competing"]), np.flatnonzero(~y["competing"])
    ends = np.unique(np.quantile(times, np.arange(1, PIECES + 1) / PIECES, method="inverted_cdf"))
    edges = np.searchsorted(times, ends, "right")
    middles = times[(np.append(0, edges[:-1]) + edges) // 2]
    own = y["time"][rivals, None]
    at_exit = weights.staying(rivals, own).clip(min=1e-300)
    still = weights.staying(rivals, np.maximum(own, middles)) / at_exit
    shares = np.maximum(-np.diff(still, append=0), 0)
    return (
        np.append(others, np.repeat(rivals, len(ends))),
        np.append(y["time"][others], np.tile(ends, len(rivals))),
        np.append(np.ones(len(others)), shares),
    )


def risk_from(log_hazard: np.ndarray) -> np.ndarray:
    return -np.expm1(-np.exp(np.minimum(log_hazard, 6)))


def _spline_knots(score: np.ndarray) -> np.ndarray | None:
    """None if the predictions take too few values for a curve, which leaves a line."""
    knots = np.quantile(score, KNOTS)
    has_inner_value = ((score > score.min()) & (score < score.max())).any()
    return knots if has_inner_value and (np.diff(knots) > 1e-9).all() else None


def _tied_share(time: np.ndarray, event: np.ndarray) -> float:
    """The share of the other patients at risk who fail together with an average event."""
    times, sizes = np.unique(time[event], return_counts=True)
    at_risk = len(time) - np.searchsorted(np.sort(time), times)
    return float(np.average((sizes - 1) / at_risk, weights=sizes))


class _OrdinaryCox:
    """Cox's model as R fits it, with the attributes of `GroupedCox`."""

    def __init__(self, Z: np.ndarray, y: np.ndarray, start: np.ndarray) -> None:
        self.order = np.argsort(y["time"], kind="stable")
        self.Z = Z.T.take(self.order, axis=1).T
        slopes, information, self.at = fit_cox(RiskSets(y[self.order]), self.Z, start)
        self.covariance, self.hazard = np.linalg.inv(information), np.sum(1 / self.at.totals)
        self.coef = np.append(np.log(self.hazard) - self.at.shift, slopes)

    def influence(self) -> np.ndarray:
        at, sets, means = self.at, self.at.sets, self.at.means(self.Z)
        slopes = at.scores(self.Z, means) @ self.covariance
        # A row adds to the baseline by its event, and takes from it by being at risk.
        baseline = -at.expected(1 / at.totals) - slopes @ (means.T @ (1 / at.totals))
        baseline[sets.events] += (sets.per_time(1 / at.totals) / sets.tied)[sets.group]
        return np.column_stack([baseline / self.hazard, slopes])[np.argsort(self.order)]
