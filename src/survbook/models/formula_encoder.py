"""The design matrix of a formula, with the knots and levels of the training patients."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survbook.core.errors import warn
from survbook.core.outcomes import patient_codes
from survbook.models.encoder import Encoder, as_frame, numeric_columns
from survbook.models.formula import Factor, parse, predictors, splines

KNOT_DEPTH = 5  # an outer knot is at least this many patients from an end, so it shows no extreme


class Column(NamedTuple):
    """A factor's column, or a product of several."""

    name: str
    values: np.ndarray
    uses: frozenset[Any]
    curves: frozenset[Any] = frozenset()  # the predictors whose straight line it bends


class FormulaEncoder(Encoder):
    """Fills in the formula's predictors from each other, and then computes its terms.

    Attributes
    ----------
    inputs_
        The `Encoder` of the predictors themselves.
    terms_
        The factors of each term.
    knots_
        The knots of each spline.
    uses_, curves_
        For each column, the predictors in it, and those in which it is non-linear.
    """

    def __init__(self, formula: str) -> None:
        super().__init__()
        self.formula = formula

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """`y` only says which rows are one patient's."""
        frame = as_frame(X)
        self.given_, self.terms_ = list(frame.columns), parse(self.formula, list(frame.columns))
        table = predictors(self.terms_, frame)
        self.inputs_ = Encoder().fit(table)
        patients = np.arange(len(frame)) if y is None else patient_codes(y)
        self.knots_: dict[str, tuple[float, ...]] = {}
        for text, factor in splines(self.terms_).items():
            values = factor.values(numeric_columns(table))
            self.knots_[text] = factor.knots or choose_knots(values, factor.df, patients)
            if len(self.knots_[text]) <= factor.df:
                warn(f"{text!r} has too few different values for a spline with df={factor.df}.")
        columns = self._terms(self.ingredients(table))
        self.uses_ = [column.uses for _, column in columns.values()]
        self.curves_ = [column.curves for _, column in columns.values()]
        design = {name: column.values for name, (_, column) in columns.items()}
        matrix = super().fit_transform(pd.DataFrame(design, frame.index))
        self.predictors_ = [term for term, _ in columns.values()]
        return matrix

    def positions(self, curved: bool = False) -> dict[Any, list[int]]:
        held = self.curves_ if curved else self.uses_
        found = {
            name: [at for at, column in enumerate(self.kept_) if name in held[column]]
            for name in self.inputs_.columns_
        }
        return {name: at for name, at in found.items() if at}

    def ingredients(self, frame: pd.DataFrame) -> dict[str, Column]:
        """The indicators and transformed values from which splines and interactions are made."""
        inputs, found = self.inputs_, {}
        # A predictor that never varied in training keeps its one value.
        filled = {x: np.full(len(frame), inputs.low_[at]) for at, x in enumerate(inputs.names_)}
        filled |= {name: values.to_numpy() for name, values in inputs.table(frame).items()}
        numbers = {x: filled[str(x)] for x, levels in inputs.levels_.items() if levels is None}
        for factor in [factor for term in self.terms_.values() for factor in term]:
            uses = frozenset(factor.columns.values())
            if (names := self._indicators(factor)) is None:
                found[factor.text] = Column(factor.text, factor.values(numbers), uses)
            else:
                found |= {name: Column(name, filled[name], uses) for name in names[1:]}
        return found

    def from_ingredients(self, ingredients: dict[str, Column]) -> np.ndarray:
        """The standardised matrix."""
        columns = [column.values for _, column in self._terms(ingredients).values()]
        kept = self.kept_
        return (np.column_stack(columns)[:, kept] - self.mean_[kept]) / self.scale_[kept]

    def _matched(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        if not isinstance(X, pd.DataFrame) and frame.shape[1] == len(self.given_):
            frame = frame.set_axis(self.given_, axis=1)
        columns = self._terms(self.ingredients(frame))
        return pd.DataFrame({name: each.values for name, (_, each) in columns.items()}, frame.index)

    def _indicators(self, factor: Factor) -> list[str] | None:
        """The name of each level of a category, or None for a number."""
        levels = self.inputs_.levels_[next(iter(factor.columns.values()))]
        if levels is None or factor.df or not factor.is_plain:
            return None
        return [f"{factor.text}={level}" for level in levels]

    def _terms(self, ingredients: dict[str, Column]) -> dict[str, tuple[str, Column]]:
        """Each column by name, with its term. One that two terms share belongs to the first."""
        present = {frozenset(), *(frozenset(f.text for f in term) for term in self.terms_.values())}
        columns: dict[str, tuple[str, Column]] = {}
        for label, term in self.terms_.items():
            # As in R, a category keeps its first level if the term without it is not in the model.
            texts = frozenset(factor.text for factor in term)
            parts = [self._parts(f, ingredients, texts - {f.text} not in present) for f in term]
            for chosen in product(*parts):
                names, values, uses, curves = zip(*chosen, strict=True)
                column = Column(
                    ":".join(names),
                    reduce(np.multiply, values),
                    frozenset().union(*uses),
                    frozenset().union(*curves),
                )
                columns.setdefault(column.name, (label, column))
        return columns

    def _parts(
        self, factor: Factor, ingredients: dict[str, Column], every_level: bool
    ) -> Iterator[Column]:
        uses = frozenset(factor.columns.values())
        if (names := self._indicators(factor)) is not None:
            others = [ingredients[name] for name in names[1:]]
            if every_level and names:
                yield Column(names[0], 1 - np.sum([each.values for each in others], axis=0), uses)
            yield from others
            return
        x = ingredients[factor.text].values
        # The square in age + I(age**2) bends a line. log(age) alone has no line to bend.
        lines = {term[0].text for term in self.terms_.values() if len(term) == 1}
        bends = not factor.is_plain and len(uses) == 1 and str(*uses) in lines
        yield Column(factor.text, x, uses, uses if bends else frozenset())
        knots = self.knots_[factor.text] if factor.df else ()
        for count, values in enumerate(spline_columns(x, knots), start=1):
            yield Column(factor.text + "'" * count, values, uses, uses)


def spline_columns(x: np.ndarray, knots: tuple[float, ...] | np.ndarray) -> Iterator[np.ndarray]:
    """The non-linear columns of a natural cubic spline, in the form that can be worked by hand."""
    for knot in knots[:-2]:
        before, last = knots[-2:]
        past = np.maximum(x - np.array([[knot], [before], [last]]), 0)
        own, second, third = past * past * past  # several times as fast as a power
        tails = (second * (last - knot) - third * (before - knot)) / (last - before)
        yield (own - tails) / (last - knots[0]) ** 2


def choose_knots(x: np.ndarray, df: int, patients: np.ndarray) -> tuple[float, ...]:
    """Round numbers near evenly spaced quantiles of the recorded values."""
    values = pd.Series(x, patients).dropna()
    knots = np.array([])
    if values.nunique() > 2:
        by_patient = values.groupby(level=0)
        low = by_patient.min().nsmallest(KNOT_DEPTH).max()
        high = by_patient.max().nlargest(KNOT_DEPTH).min()
        outer = 0.1 if df == 2 else 0.05
        shares = np.linspace(outer, 1 - outer, df + 1)
        knots = np.unique(values.quantile(shares).to_numpy().clip(low, high))
        inner = values[(values > knots[0]) & (values < knots[-1])]
        if len(knots) <= df and len(inner):  # many patients share a value, such as 0
            spread = inner.quantile(np.linspace(0, 1, df + 1)[1:-1])
            knots = np.unique([knots[0], *spread, knots[-1]])
    if len(knots) >= 3:
        gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
        digits = -np.floor(np.log10(np.minimum(gaps[1:], gaps[:-1]) / 2)).astype(int)
        knots = np.array([round(*each) + 0.0 for each in zip(knots, digits, strict=True)])
    return tuple(knots.tolist()) if len(knots) >= 3 else ()
