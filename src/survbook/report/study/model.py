"""The report's Cox model: its fits, its tests and its sentences for the methods."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from survbook.core.cohort import FEWEST, Cohort
from survbook.core.outcomes import patient_codes, uses
from survbook.models.cox import Cox
from survbook.models.effects import Effects
from survbook.models.formula import parse, predictors
from survbook.models.formula_encoder import choose_knots, spline_columns
from survbook.models.multiple_imputation import design_gaps, imputed, refit
from survbook.models.regression import shares_patients
from survbook.report import markup, page, privacy, tables
from survbook.report.figures.style import MOST_PANELS
from survbook.report.study.context import Context
from survbook.report.study.words import methods

IMPUTATIONS, QUICK_IMPUTATIONS = 20, 5
# The sampler solves a system of equations for each pattern of gaps, at every step.
MOST_IMPUTED_COLUMNS, ROWS_PER_IMPUTED_COLUMN = 100, 5


@dataclass(frozen=True)
class Fit:
    report: Context
    cohort: Cohort  # with the model's predictors only
    cox: Cox
    effects: Effects  # pooled over the imputations, if there are any
    complete: np.ndarray  # the rows that lack nothing

    @property
    def imputations(self) -> int:
        return len(self.effects.coefs) if len(self.effects.coefs) > 1 else 0

    @property
    def strongest(self) -> list[str]:
        """The predictors with the smallest p-values that fit in a figure, in the file's order."""
        p = self.effects.joint_tests()["p"]
        return list(p.index[p.rank(method="first", na_option="bottom") <= MOST_PANELS])


def fit(report: Context) -> Fit:
    """Fit the model, or end the part with the reason why there is none."""
    page.require_models(cohort := report.modelled)
    if report.formula:
        cohort = replace(cohort, X=predictors(parse(report.formula, list(cohort.X)), cohort.X))
    X, y = cohort.X, cohort.y
    with warnings.catch_warnings(record=True, action="always") as notes:  # they may name a level
        cox = Cox(report.formula).fit(X, y)
    page.require(len(cox.coef_), "No term of the model varies between the patients.")
    if report.formula and (rare := singled_out(cohort, cox, np.ones(len(y), dtype=bool))):
        reason = f"a term in {', '.join(rare)} would describe fewer than {FEWEST} patients"
        page.require(False, f"The model is not shown, because {reason}.")
    for note in notes:
        warnings.warn(note.message, stacklevel=2)
    complete, effects = np.asarray(~design_gaps(cox.encoder_, X).any(axis=1)), cox.effects_
    # Two fits that differ by a few patients would describe them.
    enough = not complete.all() and not privacy.too_few(cohort, privacy.patients(cohort, ~complete))
    if enough and len(cox.coef_) <= min(MOST_IMPUTED_COLUMNS, len(y) / ROWS_PER_IMPUTED_COLUMN):
        count = QUICK_IMPUTATIONS if report.quick else IMPUTATIONS
        effects = imputed(cox, X, y, count, report.seed)
    return Fit(report, cohort, cox, effects, complete)


def singled_out(cohort: Cohort, cox: Cox, rows: np.ndarray) -> list[str]:
    """The predictors with a level or a column in which too few of these patients stand out."""
    if not cohort.private:
        return []
    encoder, X, patient = cox.encoder_, cohort.X[rows], patient_codes(cohort.y)[rows]
    design = encoder.table(X).mask(design_gaps(encoder, X))
    unusual = design.notna() & design.ne(design.mode().iloc[0])
    is_rare = privacy.too_few(cohort, unusual.groupby(patient).any().sum().to_numpy())
    rare = [name for name, at in encoder.positions().items() if is_rare[at].any()]
    # A reference level has no column, and nor has its cell in an interaction.
    discrete = cohort.discrete
    for held in getattr(encoder, "uses_", [{name} for name in discrete]):
        if names := [name for name in discrete if name in held]:
            cells = pd.Series(patient, X.index).groupby([X[name] for name in names], observed=True)
            rare += names * bool(privacy.too_few(cohort, cells.nunique()).any())
    return list(dict.fromkeys(rare))


def complete_cases(fit: Fit) -> Effects | None:
    """The fit to the patients who lack nothing, unless they or the others are too few."""
    cohort, rows = fit.cohort, fit.complete
    events = privacy.patients(cohort, rows & cohort.y["event"])
    if rows.all() or privacy.too_few(cohort, privacy.patients(cohort, ~rows)):
        return None
    if events < max(page.FEWEST_EVENTS, len(fit.cox.coef_)):
        return None
    return refit(fit.cox, fit.cox.encoder_.transform(cohort.X[rows]), cohort.y[rows])


def describe(fit: Fit) -> None:
    """Say what the model is, and how its hazard ratios are to be read."""
    cohort, y, formula = fit.cohort, fit.cohort.y, fit.report.formula
    terms = f"the terms {page.text(formula)}" if formula else "every predictor as a linear term"
    hazard = "cause-specific hazard" if uses(y, "competing") else "hazard"
    sentences = [
        f"We modelled the {hazard} of {fit.report.event} by Cox regression (Cox, 1972) with",
        f"{terms}, and with Efron's method for ties (Efron, 1977).",
        *_about_splines(fit),
        *_about_outcome(cohort),
        "Each predictor had one Wald test of all its terms, and proportional hazards were tested",
        "by the trend in the Schoenfeld residuals (Grambsch and Therneau, 1994).",
        *_about_missing(fit),
    ]
    page.say(
        f"The model is a Cox regression for the {hazard} of {fit.report.event}, with {terms}.",
        f"It has {page.count(len(fit.cox.coef_), 'coefficient')}, from {tables.size(cohort)}.",
        *_about_outcome(cohort),
    )
    methods(*sentences)


def _about_splines(fit: Fit) -> list[str]:
    return [
        f"The natural cubic spline of {page.text(name)} had knots at {listed_knots(knots)}."
        for name, knots in getattr(fit.cox.encoder_, "knots_", {}).items()
        if knots
    ]


def listed_knots(knots: tuple[float, ...]) -> str:
    *first, last = (f"{knot:.10g}" for knot in knots)
    return f"{', '.join(first)} and {last}"


def _about_outcome(cohort: Cohort) -> list[str]:
    y, sentences = cohort.y, []
    if uses(y, "competing"):
        sentences.append("Patients left the risk set at a competing event.")
    if uses(y, "start-stop"):
        sentences.append("At each time, patients were compared by their latest values.")
    elif uses(y, "entry"):
        sentences.append("Patients joined the risk set at their entry.")
    if shares_patients(y):
        sentences.append("Robust standard errors allowed for a patient's several rows.")
    return sentences


def _about_missing(fit: Fit) -> list[str]:
    if fit.complete.all():
        return []
    filled = (
        "For the equation and the test of proportional hazards, a missing value was predicted from "
        "the patient's other predictors by linear regression."
    )
    if not fit.imputations:
        return [filled, "So it was for the hazard ratios, whose intervals treat it as known."]
    return [
        f"Hazard ratios and joint tests were pooled over {fit.imputations} imputations (Rubin, "
        "1987), assuming that values were missing at random. The predictors were imputed"
        f"{' row by row' if uses(fit.cohort.y, 'patient') else ''} from a multivariate normal "
        "distribution, weighted by the Cox model's likelihood (Bartlett et al., 2015).",
        filled,
    ]


def tests(fit: Fit) -> None:
    """For each predictor: any effect, a non-linear effect, and an effect that changes with time."""
    table, drift = fit.effects.joint_tests(), fit.cox.ph_test()
    added = _added_splines(fit)
    table["nonlinear_p"] = table["nonlinear_p"].fillna(added)
    table["proportional_hazards_p"] = drift["p"].to_numpy()[:-1]
    table = table.drop(columns=["nonlinear_chisq", "nonlinear_df"]).rename(fit.cohort.label)
    names = {"p": "any effect, p", "nonlinear_p": "non-linear, p"}
    names["proportional_hazards_p"] = "changes with time, p"
    shown = table.assign(**{name: table[name].map(markup.p_value) for name in names})
    shown["chisq"] = [page.number(each, 1) for each in table["chisq"]]
    caption = "Joint tests of all the terms that hold each predictor, with its interactions."
    if len(added):
        tested = "Non-linearity was tested by adding a spline with up to four knots to each"
        how = f"{tested} continuous term that had none"
        if len(table) > MOST_PANELS:
            how += f", among the {MOST_PANELS} predictors with the smallest p-values"
        caption += f" {how}."
        caption += " A transformed predictor is tested on its new scale." * bool(fit.cox.formula)
        methods(f"{how}.")
    page.table(
        table.reset_index(), "cox_tests", caption, shown=shown.rename(columns=names).reset_index()
    )
    bent, drifting = (table.index[table[name] < 0.05] for name in list(names)[1:])
    overall = drift["p"].iloc[-1]
    page.say(
        f"At the 5% level, a straight line does not fit the term for {page.listed(bent)}."
        if len(bent)
        else "",
        "The global test of proportional hazards could not be computed."
        if np.isnan(overall)
        else f"The global test finds {'evidence' if overall < 0.05 else 'no clear evidence'} "
        f"against proportional hazards ({page.p_equals(overall)}).",
        f"The tests suggest a change with time for {page.listed(drifting)}. Where there is one, "
        "the hazard ratio is an average over follow-up."
        if len(drifting)
        else "",
        "No p-value is adjusted for the number of tests.",
    )


def _added_splines(fit: Fit) -> pd.Series:
    """The p-value of a spline in each continuous term that the model takes as a straight line."""
    cohort, encoder, found = fit.cohort, fit.cox.encoder_, {}
    Z, positions = encoder.transform(cohort.X), encoder.positions()
    gaps, straight = design_gaps(encoder, cohort.X), set(positions) - set(encoder.positions(True))
    for name in straight.intersection(cohort.continuous, fit.strongest):
        at = positions[name][0]
        knots = choose_knots(np.where(gaps[:, at], np.nan, Z[:, at]), 3, patient_codes(cohort.y))
        if knots and not any(at in positions[other] for other in set(positions) - {name}):
            wider = np.column_stack([Z, *spline_columns(Z[:, at], knots)])
            added = list(range(Z.shape[1], wider.shape[1]))
            found[name] = refit(fit.cox, wider, cohort.y).test(added)[2]
    return pd.Series(found, dtype=float)
