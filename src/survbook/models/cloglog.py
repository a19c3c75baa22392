"""The complementary log-log likelihood of person-period rows, and its REML smoothing.

A row's linear predictor is its interval's level plus its patient's score. Sums over rows therefore
reduce to sums over a patients-by-intervals grid, and the long design matrix is never built.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from survbook.core.newton import RIDGE, Derivatives, cross_product, linear_predictor, maximise

MOST_LOG_PENALTY = 25


def event_log_chance(rate: np.ndarray) -> np.ndarray:
    """The log-likelihood of an event in an interval whose cumulative hazard is `rate`."""
    return np.log(-np.expm1(-rate))


def event_derivatives(rate: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its first three derivatives, by the logarithm of the rate."""
    first = np.where(rate > 1e-12, rate / np.expm1(rate.clip(1e-12, 600)), 1)
    second = first * (1 - rate - first)
    return first, second, second * (1 - rate - 2 * first) - first * rate


class Cloglog:
    """Coefficients are one level per interval in `modelled`, then one per column of `design`."""

    def __init__(self, design: np.ndarray, rows: pd.DataFrame) -> None:
        cell = rows["patient"].to_numpy(), rows["interval"].to_numpy() - 1
        # Every grid keeps patients adjacent in memory, which makes its sums several times faster.
        weight, happened = np.zeros((2, cell[1].max() + 1, len(design))).transpose(0, 2, 1)
        weight[cell], happened[cell] = rows["weight"], rows["event"]
        events, total = happened.sum(axis=0), weight.sum(axis=0)
        # Where nobody or everybody has the event, the hazard is 0 or 1 whatever the predictors.
        self.modelled = (events > 0) & (events < total)
        self.crude = events / np.maximum(total, 1e-300)
        self.design, self.weight = map(np.asfortranarray, (design, weight[:, self.modelled]))
        self.survived = np.asfortranarray(self.weight - happened[:, self.modelled])
        self.events = np.nonzero(happened[:, self.modelled])
        self.intervals = int(self.modelled.sum())
        levels = np.log(-np.log1p(-self.crude[self.modelled]))
        self.start = np.concatenate([levels, np.zeros(design.shape[1])])

    def __call__(self, coef: np.ndarray) -> tuple[float, Derivatives]:
        rate = self._rate(coef)
        value = np.sum(event_log_chance(rate[self.events])) - np.sum(self.survived * rate)

        def derivatives() -> tuple[np.ndarray, np.ndarray]:
            first, second, _ = event_derivatives(rate[self.events])
            curvature = self.survived * rate
            slope = -curvature
            slope[self.events], curvature[self.events] = first, -second
            score = np.concatenate([slope.sum(axis=0), slope.sum(axis=1) @ self.design])
            return score, self._cross_product(curvature)

        return float(value), derivatives

    def scores(self, coef: np.ndarray) -> np.ndarray:
        """Each patient's part of the score."""
        slope = -self.survived * (rate := self._rate(coef))
        slope[self.events] = event_derivatives(rate[self.events])[0]
        return np.hstack([slope, slope.sum(axis=1, keepdims=True) * self.design])

    def hazard_rule(self, coef: np.ndarray) -> "HazardRule":
        return HazardRule(coef[self.intervals :], coef[: self.intervals], self.modelled, self.crude)

    def expected_information(self, coef: np.ndarray) -> np.ndarray:
        """Fisher's information, from which `glm` and mgcv take standard errors and EDFs."""
        rate = self._rate(coef)
        return self._cross_product(self.weight * rate**2 / np.expm1(rate))

    def log_determinant_slope(self, coef: np.ndarray, inverse: np.ndarray) -> np.ndarray:
        """How the log-determinant of the observed information changes with each coefficient."""
        rate, split = self._rate(coef), self.intervals
        third = self.survived * rate
        third[self.events] = -event_derivatives(rate[self.events])[2]
        spread = inverse[:, split:] @ self.design.T
        own, mixed = np.einsum("ji,ji->i", spread[split:], self.design.T), spread[:split].T
        change = third * (own[:, None] + 2 * mixed + np.diag(inverse)[:split])
        return np.concatenate([change.sum(axis=0), change.sum(axis=1) @ self.design])

    def _rate(self, coef: np.ndarray) -> np.ndarray:
        risk, level = (
            np.exp(np.clip(each, -300, 300))
            for each in (self.design @ coef[self.intervals :], coef[: self.intervals])
        )
        return np.minimum(np.outer(level, risk), 400).T

    def _cross_product(self, weight: np.ndarray) -> np.ndarray:
        split, size = self.intervals, len(self.start)
        product = np.empty((size, size))
        product[:split, :split] = np.diag(weight.sum(axis=0))
        product[:split, split:] = weight.T @ self.design
        product[split:, :split] = product[:split, split:].T
        product[split:, split:] = cross_product(self.design, weight.sum(axis=1))
        return product


class HazardRule(NamedTuple):
    """A fitted model without its patients: it maps a design matrix to hazards."""

    coef: np.ndarray
    levels: np.ndarray
    modelled: np.ndarray
    crude: np.ndarray

    def __call__(self, design: np.ndarray) -> np.ndarray:
        hazards = np.tile(self.crude, (len(design), 1))
        rate = np.exp(np.minimum(linear_predictor(design, self.coef)[:, None] + self.levels, 700))
        hazards[:, self.modelled] = -np.expm1(-rate)
        return hazards


class Smoothed(NamedTuple):
    """A penalised fit, with what is known there of the criterion in the log-penalties."""

    coef: np.ndarray
    penalty: np.ndarray
    criterion: float
    gradient: np.ndarray
    hessian: np.ndarray
    coef_slopes: np.ndarray


def fit_reml(model: Cloglog, penalised: np.ndarray) -> Smoothed:
    """Choose one penalty per smooth by Laplace-approximate REML (Wood, 2011).

    `penalised` has one 0/1 row per smooth that marks the coefficients which its penalty shrinks.
    """
    information = np.diag(model.expected_information(model.start))
    log_penalty = np.log(penalised @ information / penalised.sum(axis=1) + RIDGE)
    ceiling = log_penalty + MOST_LOG_PENALTY
    fit = _at_penalty(model, penalised, log_penalty, model.start)
    for _ in range(200):
        if np.all(np.abs(fit.gradient) < 2e-4):
            break
        # The criterion need not be convex, so step downhill along every eigenvector.
        values, vectors = np.linalg.eigh(fit.hessian)
        step = -vectors @ (vectors.T @ fit.gradient / np.maximum(np.abs(values), 1e-7))
        # Toward a straight line the criterion flattens like exp(-step), so Newton would crawl.
        flattening = (np.abs(np.diag(fit.hessian) + fit.gradient) < -0.1 * fit.gradient) & (
            fit.gradient > -0.05
        )
        step = np.where(flattening, 3, step)
        step = np.minimum(step / max(1, np.abs(step).max() / 3), ceiling - log_penalty)
        while np.abs(step).max() > 1e-4:
            start = fit.coef + step.clip(-1, 1) @ fit.coef_slopes
            # Under too small a penalty the estimate runs off to infinity: a step too far.
            with suppress(ArithmeticError):
                trial = _at_penalty(model, penalised, log_penalty + step, start)
                if trial.criterion < fit.criterion:
                    break
            step /= 2
        else:
            break
        fit, log_penalty = trial, log_penalty + step
    return fit


def _at_penalty(
    model: Cloglog, penalised: np.ndarray, log_penalty: np.ndarray, start: np.ndarray
) -> Smoothed:
    penalties = np.exp(log_penalty)[:, None] * penalised
    penalty = penalties.sum(axis=0) + RIDGE
    coef, value, information = maximise(model, start, penalty)
    inverse, ranks = np.linalg.inv(information), penalised.sum(axis=1)
    criterion = -value + (np.linalg.slogdet(information)[1] - ranks @ log_penalty) / 2
    pulls = penalties * coef
    slopes = -pulls @ inverse
    direct = (pulls @ coef + penalties @ np.diag(inverse)) / 2
    gradient = direct - ranks / 2 + slopes @ model.log_determinant_slope(coef, inverse) / 2
    # The Hessian leaves out how the weights move. That changes the path and not the optimum.
    hessian = np.diag(direct) + slopes @ pulls.T - penalties @ inverse**2 @ penalties.T / 2
    return Smoothed(coef, penalty, float(criterion), gradient, hessian, slopes)
