"""What `Ensemble` learns from its models' out-of-fold curves: their weights, and a slope."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from survbook.models.log_odds import LogOddsCalibration, fit_levels

# The pulls toward equal weights and a slope of 1, in units of the score's noise, which falls as
# events grow.
SHRINKAGE, SLOPE_SHRINKAGE = 3.0, 3.0
SLOPE_RANGE = (0.5, 2)


class BrierTarget(NamedTuple):
    """Patients by times: who has not had the event, and the weight of that status in the score."""

    spared: np.ndarray
    weight: np.ndarray
    events: int


def stacking_weights(curves: np.ndarray, target: BrierTarget) -> np.ndarray:
    """The weights whose average of `curves` (patients, times, models) has the least Brier score."""
    count = curves.shape[-1]
    # Weights that add up to 1 make the average's error the average of the errors.
    errors = (curves - target.spared[..., None]) * np.sqrt(target.weight)[..., None]
    errors = errors.reshape(-1, count)
    errors = errors / (np.linalg.norm(errors, axis=0).min() or 1)
    pull = np.sqrt(SHRINKAGE / max(target.events, 1)) * (np.eye(count) - 1 / count)
    # Both terms scale with the weights, so the last row fixes only their sum and not their ratios.
    design = np.vstack([np.linalg.qr(errors, "r"), pull, np.ones(count)])
    weights = nnls(design, np.eye(len(design))[-1])[0]
    return weights / weights.sum()


def stacking_slope(curves: np.ndarray, fold: np.ndarray, target: BrierTarget) -> float:
    """The slope at which `stretch` gives `curves` (patients, times) the least Brier score.

    Each fold is stretched about its own mean. A fold that happens to do badly leaves the healthier
    patients to train on, so the differences between folds point the wrong way.
    """
    folds = [fold == each for each in np.unique(fold)]

    def score(slope: float) -> float:
        stretched = np.empty_like(curves)
        for rows in folds:
            stretched[rows] = stretch(curves[rows], slope)(curves[rows])
        return float(np.sum(target.weight * (stretched - target.spared) ** 2))

    unchanged, pull = score(1) or 1, SLOPE_SHRINKAGE / max(target.events, 1)
    best = minimize_scalar(
        lambda slope: score(slope) / unchanged + pull * (slope - 1) ** 2,
        bounds=SLOPE_RANGE,
        options={"xatol": 1e-3},
    )
    return float(best.x)


def stretch(curves: np.ndarray, slope: float) -> LogOddsCalibration:
    """Multiplies the log-odds by `slope`, and shifts them so that these curves keep their mean."""
    time = np.indices(curves.shape)[1].ravel()
    return fit_levels(curves.ravel(), curves.ravel(), time, curves.shape[1], slope)
