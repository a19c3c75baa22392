"""Newton's method, for every regression."""

from collections.abc import Callable

import numpy as np

# Too small to move an estimate, but it keeps one finite when a group has no events.
RIDGE = 1e-7
UNBOUNDED = 1e3  # a standardised coefficient with more variance is held only by the ridge

Derivatives = Callable[[], tuple[np.ndarray, np.ndarray]]
Likelihood = Callable[[np.ndarray], tuple[float, Derivatives]]


def maximise(
    likelihood: Likelihood, start: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """Maximise a concave log-likelihood minus `sum(penalty * coef**2) / 2`.

    `likelihood` returns its value and a function that gives its score and information. The result
    is the estimate, with the penalised value and the penalised information there.
    """
    coef, best, step = start, -np.inf, np.zeros_like(start)
    for _ in range(1000):
        with np.errstate(all="ignore"):
            value, derivatives = likelihood(coef + step)
            value -= penalty @ (coef + step) ** 2 / 2
            improved = np.isfinite(value) and value >= best - 1e-10 * abs(best)
            if improved:
                score, information = derivatives()
        if not (improved and np.isfinite(information).all()):
            step = step / 2
            continue
        coef, gain, best = coef + step, value - best, value
        score, information = score - penalty * coef, information + np.diag(penalty)
        step = np.linalg.solve(information, score)
        if score @ step < 1e-11:
            return coef + step, value, information
        if gain < 1e-12:
            # Stalled, as where a predictor orders the events perfectly, so the step is not safe.
            return coef, value, information
    raise ArithmeticError("Newton's method did not converge.")


def linear_predictor(matrix: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """`matrix @ coef` would round equal rows differently, and so break the ties between them."""
    return (matrix * coef).sum(axis=1)


def cross_product(matrix: np.ndarray, weight: np.ndarray | float) -> np.ndarray:
    """The matrix's transpose times itself, with a weight on each row."""
    if np.min(weight) < 0:
        return (matrix.T * weight) @ matrix
    rooted = matrix.T * np.sqrt(weight)
    return rooted @ rooted.T  # NumPy sees the symmetry, and does half the work
