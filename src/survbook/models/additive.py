"""The complementary log-log GLM and GAM on person-period rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from survbook.core.errors import InputError, check_whole, unknown, warn
from survbook.core.expand import crude_hazards
from survbook.core.names import as_list
from survbook.core.newton import linear_predictor
from survbook.models.cloglog import Cloglog, fit_reml
from survbook.models.person_period import PersonPeriodModel
from survbook.models.regression import (
    coefficient_table,
    robust_covariance,
    shares_patients,
    warn_if_unbounded,
)
from survbook.models.spline import ThinPlate, smooth_test

MOST_CHOSEN_SMOOTHS = 3
VALUES_FOR_A_SMOOTH = 10


class PersonPeriodGLM(PersonPeriodModel):
    """The discrete-time proportional hazards model: a cloglog GLM with a level per interval.

    Parameters
    ----------
    cuts
        Rising times, by default chosen from the training events.
    as_published : bool
        Count a partly observed interval as survived in full, which understates the risk.
    formula
        The model's terms, as for `Cox`. By default every predictor is a linear term.

    Attributes
    ----------
    cuts_, edges_
        The cuts that were used, and the edges of the intervals, from 0. If rows begin between your
        own cuts, the default ones are added to them.
    coef_
        The coefficients of the encoded predictors; `summary` has them in their own units.
    aic_, bic_
        The Akaike and the Bayesian information criterion.
    """

    def __init__(
        self,
        cuts: Sequence[float] | None = None,
        as_published: bool = False,
        formula: str | None = None,
    ) -> None:
        self.cuts = cuts
        self.as_published = as_published
        self.formula = formula

    def _splines(self, Z: np.ndarray, rows: pd.DataFrame) -> dict[int, ThinPlate]:
        """The spline for each smoothed column of Z. The GLM is the GAM with none."""
        return {}

    def _fit_rows(self, Z: np.ndarray, y: np.ndarray, rows: pd.DataFrame) -> None:
        Z = self.encoder_.without_aliases(Z)
        self.splines_, self.risk_times_ = self._splines(Z, rows), None
        model = Cloglog(self._design(Z), rows)
        split = model.intervals
        # A smooth owns its column of Z, the straight line, and the non-linear columns at the end.
        self.terms_: dict[int, np.ndarray] = {}
        penalised, end = np.zeros((len(self.splines_), len(model.start))), Z.shape[1]
        for marks, (column, spline) in zip(penalised, self.splines_.items(), strict=True):
            start, end = end, end + len(spline.centre) - 1
            self.terms_[column] = np.r_[column, start:end]
            marks[split + start : split + end] = 1
        fit = fit_reml(model, penalised)

        self.coef_, self.rule_ = fit.coef[split:], model.hazard_rule(fit.coef)
        information = model.expected_information(fit.coef)
        covariance = np.linalg.inv(information + np.diag(fit.penalty))
        influence = covariance @ information
        edf = np.diag(influence)
        test_df = 2 * edf - np.einsum("ij,ji->i", influence, influence)
        self.covariance_ = covariance[split:, split:]
        self.information_ = information[split:, split:]
        self.edf_, self.test_df_ = edf[split:], test_df[split:]
        warn_if_unbounded(self.encoder_, np.diag(self.covariance_)[: Z.shape[1]])
        if shares_patients(y):
            # A smooth's band also allows for the bias that its penalty brings.
            robust = robust_covariance(model.scores(fit.coef) @ covariance, y)
            self.covariance_ = (robust + covariance * fit.penalty @ covariance)[split:, split:]

        self.log_likelihood_ = model(fit.coef)[0]
        # tr(2F - FF) allows for having estimated the penalties. It is the bound at which mgcv
        # caps its own allowance, and for the GLM it is the number of coefficients.
        self.df_ = test_df.sum() + np.sum(~model.modelled)
        self.aic_ = 2 * self.df_ - 2 * self.log_likelihood_
        self.bic_ = np.log(len(rows)) * self.df_ - 2 * self.log_likelihood_

    def _design(self, Z: np.ndarray) -> np.ndarray:
        bases = {column: spline.basis(Z[:, column]) for column, spline in self.splines_.items()}
        design = np.hstack([Z, *(basis[:, 1:] for basis in bases.values())])
        for column, basis in bases.items():
            design[:, column] = basis[:, 0]
        return design

    def _risk(self, Z: np.ndarray) -> np.ndarray:
        return linear_predictor(self._design(Z), self.coef_)

    def _hazards(self, Z: np.ndarray) -> np.ndarray:
        return self.rule_(self._design(Z))

    def summary(self) -> pd.DataFrame:
        """By predictor: `coef`, `se`, `hazard_ratio` with its 95% `lower` and `upper`, `z`, `p`.

        Returns
        -------
        DataFrame
            A row for each coefficient, per unit of its predictor.
        """
        linear = len(self.encoder_.kept_)
        variance = np.diag(self.covariance_)
        return coefficient_table(self.encoder_, self.coef_[:linear], variance[:linear])


class PersonPeriodGAM(PersonPeriodGLM):
    """The cloglog GLM with thin-plate smooths, penalised by REML as in R's mgcv.

    Parameters
    ----------
    cuts
        Rising times, by default chosen from the training events.
    smooth
        Names of numeric predictors. By default, the three with ten or more values whose linear or
        squared term says the most about the training patients' outcome.
    k
        Basis dimension, which allows each smooth up to k - 1 degrees of freedom.
    as_published : bool
        Count a partly observed interval as survived in full, which understates the risk.

    Attributes
    ----------
    smooth_
        The names of the predictors that were smoothed; the rest are as in the GLM.
    """

    def __init__(
        self,
        cuts: Sequence[float] | None = None,
        smooth: Sequence[str] | None = None,
        k: int = 4,
        as_published: bool = False,
    ) -> None:
        self.cuts = cuts
        self.smooth = smooth
        self.k = k
        self.as_published = as_published

    def _splines(self, Z: np.ndarray, rows: pd.DataFrame) -> dict[int, ThinPlate]:
        check_whole(3, k=self.k)
        encoder = self.encoder_
        owners = encoder.owners_
        if self.smooth is None:
            columns = worth_smoothing(Z, rows, MOST_CHOSEN_SMOOTHS)
        else:
            names = as_list(self.smooth)
            for name in names:
                if name not in encoder.columns_:
                    raise unknown("predictor to smooth", name, encoder.columns_)
                if encoder.levels_[name] is not None:
                    raise InputError(f"{name!r} is a category, and only a number can be smoothed.")
            columns = [owners.index(name) for name in names if name in owners]
        splines, counts = {}, np.bincount(rows["patient"])
        for column in columns:
            k = min(self.k, len(np.unique(Z[:, column])))
            if k < self.k:
                warn(f"{owners[column]!r} has only {k} values, which limits its smooth.")
            if k >= 3:
                splines[column] = ThinPlate(Z[:, column], k, counts)
        self.smooth_ = [owners[column] for column in splines]
        return splines

    def summary(self) -> pd.DataFrame:
        """As the GLM's, but a smooth has `edf`, `chisq` and `p` in place of a coefficient.

        Returns
        -------
        DataFrame
            A row for each term. An `edf` (effective degrees of freedom) of 1 is a straight line.
        """
        table = super().summary().assign(edf=np.nan, chisq=np.nan)
        for column, term in self.terms_.items():
            block = np.ix_(term, term)
            chisq, p = smooth_test(
                self.coef_[term],
                self.covariance_[block],
                self.information_[block],
                self.test_df_[term].sum(),
            )
            row = pd.Series({"edf": self.edf_[term].sum(), "chisq": chisq, "p": p})
            table.iloc[self.encoder_.kept_[column]] = row.reindex(table.columns)
        return table

    def smooth_effect(self, name: str, values: Any) -> pd.DataFrame:
        """A smooth's log hazard ratio at `values`, with `se` and a 95% `lower` and `upper`.

        Parameters
        ----------
        name
            One of the predictors in `smooth_`.
        values
            A list of values, in that predictor's own unit.

        Returns
        -------
        DataFrame
            A row for each `value`. The log hazard ratio is the column `effect`.
        """
        if name not in self.smooth_:
            raise unknown("smooth", name, self.smooth_)
        column = list(self.splines_)[self.smooth_.index(name)]
        position, term = self.encoder_.kept_[column], self.terms_[column]
        values = np.asarray(values, dtype=float)
        scaled = (values - self.encoder_.mean_[position]) / self.encoder_.scale_[position]
        basis = self.splines_[column].basis(scaled)
        effect = basis @ self.coef_[term]
        se = np.sqrt(np.einsum("ij,ij->i", basis @ self.covariance_[np.ix_(term, term)], basis))
        margin = ndtri(0.975) * se
        band = {"se": se, "lower": effect - margin, "upper": effect + margin}
        return pd.DataFrame({"value": values, "effect": effect, **band})


def worth_smoothing(Z: np.ndarray, rows: pd.DataFrame, most: int) -> list[int]:
    """The many-valued columns whose parabola best explains who had more events than expected."""
    expected = rows["weight"] * crude_hazards(rows)[rows["interval"] - 1]
    excess = np.bincount(rows["patient"], rows["event"] - expected)
    explained = {
        column: np.sum((excess @ np.linalg.qr(np.vander(x, 3, increasing=True))[0]) ** 2)
        for column, x in enumerate(Z.T)
        if len(pd.unique(x)) >= VALUES_FOR_A_SMOOTH
    }
    return sorted(sorted(explained, key=explained.__getitem__)[-most:])
