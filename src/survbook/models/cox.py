"""Cox's proportional hazards model and its diagnostics."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from survbook.core.newton import linear_predictor
from survbook.core.partial_likelihood import RiskSets, fit_cox
from survbook.core.risk_sets import event_times, product_limit
from survbook.models.base import SurvivalModel, proportional_survival
from survbook.models.effects import Effects
from survbook.models.regression import (
    coefficient_table,
    robust_covariance,
    shares_patients,
    warn_if_unbounded,
)


class Cox(SurvivalModel):
    """Cox regression with Efron's ties, as R's `coxph`.

    With competing events, the coefficients are those of the cause-specific hazard. Where a patient
    has several rows that are not start-stop rows, the standard errors are robust ones.

    Parameters
    ----------
    formula
        The model's terms, such as "cr(age, df=3) + log(nodes) + stage * sex". By default every
        predictor is a linear term. `cr` is a natural cubic spline with `df` coefficients, or with
        all of its `knots` listed, and `C` makes a number a category. The other functions are `log`,
        `log2`, `log10`, `log1p`, `sqrt`, `exp` and `I`. A name with spaces goes between backticks,
        and a dot stands for every predictor.

    Attributes
    ----------
    log_likelihood_
        The log partial likelihood of the fit.
    """

    takes_entry = True
    fits_thin_events = True  # they count for the coefficients, as in R

    def __init__(self, formula: str | None = None) -> None:
        self.formula = formula

    def _fit(self, Z: np.ndarray, y: np.ndarray) -> None:
        order = np.argsort(y["time"], kind="stable")
        Z, y = self.encoder_.without_aliases(Z).T.take(order, axis=1).T, y[order]
        self.coef_, self.information_, fitted = fit_cox(RiskSets(y), Z, np.zeros(Z.shape[1]))
        self.covariance_ = np.linalg.inv(self.information_)
        warn_if_unbounded(self.encoder_, np.diag(self.covariance_))
        self.log_likelihood_ = fitted.value
        self.baseline_ = fitted.baseline(without=self.thin_.hold(fitted.sets.times))
        self.shift_ = fitted.shift

        # What the diagnostics need, so that the model does not have to keep its patients.
        self.event_times_ = event_times(y)
        means = fitted.means(Z)
        self.residuals_ = fitted.schoenfeld(Z, means)
        clock = 1 - product_limit(y).at(self.event_times_, "left")
        if clock[-1] == 1:  # an early event emptied the risk set, which would stop the clock
            clock = 1 - product_limit(self.thin_.censor(y)).at(self.event_times_, "left")
        clock -= clock.mean()
        cross = fitted.information(Z, means, clock)
        if shares_patients(y):
            influence = fitted.scores(Z, means) @ self.covariance_
            covariance = robust_covariance(influence, y)
            spread = robust_covariance(fitted.scores(Z, means, clock) - influence @ cross, y)
        else:
            covariance = self.covariance_
            spread = fitted.information(Z, means, clock**2) - cross @ self.covariance_ @ cross
        self.variance_ = np.diag(covariance)
        self.effects_ = Effects(self.encoder_, self.coef_[None], covariance)
        self.drift_ = clock @ self.residuals_, spread

    def _risk(self, Z: np.ndarray) -> np.ndarray:
        return linear_predictor(Z, self.coef_)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return proportional_survival(self._risk(Z) - self.shift_, self.baseline_.at(times))

    def _hazards_between(self, Z: np.ndarray, knots: np.ndarray) -> np.ndarray:
        """As a product over the events, which agrees with riskRegression's `CSC`."""
        events = np.diff(np.searchsorted(self.event_times_, knots, "right"), prepend=0)
        step = np.diff(self.baseline_.at(knots), prepend=0) / np.maximum(events, 1)
        risk = np.exp(np.minimum(self._risk(Z) - self.shift_, 600))
        staying = np.maximum(1 - np.outer(step, risk), 0)
        return 1 - np.power(staying, events[:, None], out=staying).T

    def summary(self) -> pd.DataFrame:
        """By predictor: `coef`, `se`, `hazard_ratio` with its 95% `lower` and `upper`, `z`, `p`.

        Returns
        -------
        DataFrame
            A row for each coefficient, per unit of its predictor.
        """
        return coefficient_table(self.encoder_, self.coef_, self.variance_)

    def joint_tests(self) -> pd.DataFrame:
        """Wald's test of all the terms that hold each predictor, with its interactions.

        Returns
        -------
        DataFrame
            By predictor, `chisq`, `df` and `p`. The same three with the prefix `nonlinear_` test
            whether a straight line would do. They need a spline, or a function of the predictor
            beside the predictor itself, and are otherwise empty.
        """
        return self.effects_.joint_tests()

    def schoenfeld(self) -> pd.DataFrame:
        """Scaled Schoenfeld residuals, one row per event: their trend is the coefficient's.

        Returns
        -------
        DataFrame
            Indexed by the event's time, with a column for each coefficient.
        """
        kept = self.encoder_.kept_
        scaled = self.coef_ + len(self.residuals_) * self.residuals_ @ self.covariance_
        return pd.DataFrame(
            scaled / self.encoder_.scale_[kept],
            index=pd.Index(self.event_times_, name="time"),
            columns=[self.encoder_.names_[position] for position in kept],
        )

    def ph_test(self) -> pd.DataFrame:
        """`chisq`, `df` and `p` by predictor and for `GLOBAL`, as R's `cox.zph`.

        This is the score test that a coefficient drifts along the Kaplan-Meier scale of time.
        Where a patient has several rows that are not start-stop rows, the score's variance is a
        robust one, as the standard errors are. `cox.zph` would count those rows as independent.
        With a formula, a predictor's test covers every term that holds it.

        Returns
        -------
        DataFrame
            A small `p` is evidence that the hazards are not proportional.
        """
        score, variance = self.drift_
        terms = [*self.encoder_.positions().items(), ("GLOBAL", list(range(len(score))))]
        chisq = [
            score[at] @ np.linalg.pinv(variance[np.ix_(at, at)], hermitian=True) @ score[at]
            for _, at in terms
        ]
        df = [len(at) for _, at in terms]
        index = pd.Index([name for name, _ in terms], name="predictor")
        return pd.DataFrame({"chisq": chisq, "df": df, "p": chdtrc(df, chisq)}, index=index)
