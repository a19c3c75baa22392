"""How well a finished model predicts for other patients, with 95% intervals."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chndtr, chndtrinc, ndtri

from survbook.core.curves import as_probabilities
from survbook.core.errors import InputError, NoScore, warn
from survbook.core.outcomes import paired
from survbook.models.censoring_weights import check_censoring
from survbook.validation import standard_errors
from survbook.validation.diagnostics import at_horizon
from survbook.validation.from_entry import FromEntry, before_horizon, survival_given
from survbook.validation.measures import MEASURES, Measures
from survbook.validation.scored import Scored, scored

TAIL = 0.975
CURVE_COEFFICIENTS = 3


def validate(
    fitted: Any, X: Any, y: Any, horizon: float, censoring: str = "adjusted"
) -> pd.DataFrame:
    """A fitted model's performance on these patients, with 95% intervals. Nothing is refitted.

    With delayed entry, each risk runs from the patient's own entry to the horizon. It starts later
    if almost none of the training patients was under observation then.

    Parameters
    ----------
    fitted
        One of our models, or a scikit-survival estimator, a Pipeline or a lifelines fitter. Another
        library's model gets `X` unchanged, so give it the columns that it was fitted on.
    X, y
        Patients whom the model has not seen. For its own patients, use `optimism`.
    horizon
        The time at which the risks are predicted. Later follow-up is not used.
    censoring
        How the patients whose status is known are weighted. `"adjusted"` lets censoring depend on
        `X`, and leaves out the patients who could not have been followed to the horizon.
        `"marginal"` ignores the predictors, as R does by default.

    Returns
    -------
    DataFrame
        The `estimate`, `lower` and `upper` of `concordance`, `uno_concordance`, `auc`, `brier`,
        `brier_skill`, `observed_over_expected`, `calibration_slope` and `ici`. A measure that these
        patients cannot define is NaN, with a warning. `attrs["note"]`, which is also a warning,
        says where the risks start and who is not scored. `attrs["left_out"]` has their positions.
    """
    if isinstance(fitted, np.ndarray | pd.Series | pd.DataFrame | list):
        raise InputError("validate takes a fitted model. For predictions, use sb.validate_risks.")
    y, horizon = checked_cohort(X, y, horizon, censoring)
    followed = before_horizon(fitted, X, y, horizon)
    survival, ranking = followed.predict(partial(survival_given, fitted, X, horizon))
    return _with_intervals(
        scored(X, survival, followed, horizon, censoring), survival, ranking, horizon
    )


def validate_risks(
    risk: Any, y: Any, horizon: float, censoring: str = "adjusted", X: Any = None
) -> pd.DataFrame:
    """As `validate`, with no model: `risk` is each row's chance of the event by `horizon`.

    The risks may come from a published equation, from other software or from held-out folds. With
    delayed entry, each must start at its row's own entry.

    Parameters
    ----------
    censoring
        As in `validate`.
    X
        The predictors on which censoring may depend; by default, only the risk itself.

    Returns
    -------
    DataFrame
        The same table as `validate` returns.
    """
    survival = 1 - as_probabilities(risk, y)
    y, horizon = checked_cohort(survival if X is None else X, y, horizon, censoring)
    followed = FromEntry.of(y, start=0.0)
    return _with_intervals(
        scored(X, survival, followed, horizon, censoring), survival, survival, horizon
    )


def checked_cohort(X: Any, y: Any, horizon: Any, censoring: str) -> tuple[np.ndarray, float]:
    """The outcome and the horizon, if they can be scored, before any time goes into a model."""
    check_censoring(censoring)
    y = paired(X, y)
    return y, at_horizon(y, np.ones(len(y)), horizon)[2]


def _with_intervals(
    among: Scored, survival: np.ndarray, ranking: np.ndarray, t: float
) -> pd.DataFrame:
    measures = Measures(among.weights, survival[among.rows], t, -ranking[among.rows])
    table = pd.DataFrame(np.nan, pd.Index(MEASURES, name="measure"), ["estimate", "lower", "upper"])
    for name, possible in MEASURES.items():
        try:
            estimate, se = getattr(measures, name)(), getattr(standard_errors, name)(measures)
        except NoScore as reason:
            warn(f"The measure {name!r} is NaN. {reason}")
            continue
        table.loc[name] = estimate, *np.clip(_limits(name, estimate, se), *possible)
    table.attrs = among.attrs
    return table


def _limits(name: str, estimate: float, se: float) -> tuple[float, float]:
    margin = ndtri(TAIL) * se
    if name == "observed_over_expected":  # a ratio is nearer to normal on the log scale
        factor = np.exp(margin / estimate) if estimate else np.nan
        return estimate / factor, estimate * factor
    if name == "ici" and se:
        lower, upper = (se * _true_distance(estimate / se, tail) for tail in (TAIL, 1 - TAIL))
        return lower, max(upper, margin)  # an ICI that is small by luck proves no more than that
    return estimate - margin, estimate + margin


def _true_distance(seen: float, tail: float) -> float:
    """A limit of a distance from perfect calibration, in standard errors.

    Noise in any of the curve's coefficients adds to the ICI, so even a perfect model has one above
    0. The squared distance is taken to be non-central chi-squared, which lets the limit reach 0.
    """
    if chndtr(seen**2, CURVE_COEFFICIENTS, 0) <= tail:
        return 0.0
    if seen > 100:  # too far out for SciPy's search, and as good as normal
        return seen - ndtri(tail)
    return float(np.sqrt(chndtrinc(seen**2, CURVE_COEFFICIENTS, tail)))
