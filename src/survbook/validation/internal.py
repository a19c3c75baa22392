"""How much a model's scores on its own patients flatter it, by the bootstrap."""

import time
from collections import Counter
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from survbook.core.errors import InputError, check_whole, quoted, unknown, warn
from survbook.core.outcomes import patient_codes, refuse, replaced
from survbook.models.adapters import as_survival_model
from survbook.models.additive import PersonPeriodGAM, PersonPeriodGLM
from survbook.models.base import SurvivalModel
from survbook.models.cox import Cox
from survbook.models.encoder import as_frame
from survbook.models.kaplan_meier import KaplanMeier
from survbook.validation import standard_errors
from survbook.validation.experiments import PATIENTS_PER_BLOCK, noted, seeded
from survbook.validation.external import checked_cohort
from survbook.validation.from_entry import FromEntry, before_horizon, survival_given
from survbook.validation.measures import MEASURES, Measures
from survbook.validation.parallel import parallel_map
from survbook.validation.scored import Scored, scored
from survbook.validation.scorers import or_nan

SECONDS_WORTH_WORKERS = 3  # less work is over before the workers would have started
METHODS = ("auto", "harrell", "out_of_bag")
WITHOUT_INNER_SPLITS = (Cox, KaplanMeier, PersonPeriodGLM, PersonPeriodGAM)


class _Task(NamedTuple):
    """What every refit is scored on."""

    X: pd.DataFrame
    y: np.ndarray
    t: float
    followed: FromEntry
    among: Scored

    def predictions(self, fitted: SurvivalModel) -> tuple[np.ndarray, np.ndarray]:
        """The scored rows' survival from their own entry, and their order from one start."""
        times, rows = np.array([self.t]), self.among.rows
        own, shared = self.followed.predict(lambda given: fitted.curves(self.X, times, given)[:, 0])
        return own[rows], -shared[rows]


def optimism(
    model: Any,
    X: Any,
    y: Any,
    horizon: float,
    repeats: int = 200,
    method: str = "auto",
    seed: int = 0,
    jobs: int | None = None,
    censoring: str = "adjusted",
) -> pd.DataFrame:
    """The measures of `validate` on a model's own patients, corrected by the bootstrap.

    Parameters
    ----------
    model
        As in `evaluate`. A copy is fitted to all patients, and one to each resample of them. Put
        every step that learns, such as tuning or choosing predictors, inside the model.
    repeats
        The number of resamples.
    method
        How the `corrected` value is found. `"harrell"` subtracts how much better each refit does on
        its resample than on all patients. That flatters a model that memorises, since 63% of all
        patients are in the resample. `"out_of_bag"` scores each refit on the patients whom its
        resample missed. That is a little pessimistic. `"auto"` is Harrell's while the two
        concordances lie within one standard error of each other, is out of bag beyond two, and
        moves evenly from one to the other in between. It also moves as the share of the concordance
        above 0.5 that is lost out of bag goes from half to all, because Harrell's leaves a third of
        the optimism of a model of pure noise.
    seed
        Of the resamples, and of the refits' `random_state`.
    jobs
        Worker processes, by default one per core; the results do not depend on it.
    censoring
        As in `validate`. The scored patients and the start of the risks are the same too.

    Returns
    -------
    DataFrame
        Each measure's `apparent` value, its `optimism`, and the first minus that, `corrected`.
        `attrs["out_of_bag_weight"]` is 0 if that is Harrell's estimate and 1 if it is out of bag.
    """
    check_whole(1, repeats=repeats)
    check_whole(0, seed=seed)
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    y, horizon = checked_cohort(X, y, horizon, censoring)
    model = as_survival_model(model)
    if type(model) not in WITHOUT_INNER_SPLITS:
        # The copies of a patient share a `patient`, which with `entry` would mean start-stop rows.
        refuse(y, "Except for Cox, the GLM and the GAM, optimism", "entry", error=InputError)
    X = as_frame(X)
    started = time.process_time()
    fitted = seeded(model, seed, repeats, only_unset=True).fit(X, y)
    followed = before_horizon(fitted, X, y, horizon)
    survival, shared = followed.predict(partial(survival_given, fitted, X, horizon))
    among = scored(X, survival, followed, horizon, censoring)
    task = _Task(X, y, horizon, followed, among)
    own = Measures(among.weights, survival[among.rows], horizon, -shared[among.rows])
    apparent = pd.Series(_scores(own), list(MEASURES))
    if jobs is None and (time.process_time() - started) * repeats < SECONDS_WORTH_WORKERS:
        jobs = 1
    on_resample, on_all, on_left_out = _bootstrap(model, task, repeats, seed, jobs)
    harrell = apparent - (on_resample - on_all)

    weight = float(method == "out_of_bag")
    gap = harrell["concordance"].mean() - on_left_out["concordance"].mean()
    if method == "auto" and gap > 0:
        se, gain = standard_errors.concordance(own), apparent["concordance"] - 0.5
        lost = apparent["concordance"] - on_left_out["concordance"].mean()
        signs = np.array([gap, 2 * lost]) / np.maximum([se, gain], 1e-12)
        weight = float(np.clip(signs.max() - 1, 0, 1))
    if weight in (0, 1):  # the other estimate may be NaN
        by_resample = on_left_out if weight else harrell
    else:
        by_resample = weight * on_left_out + (1 - weight) * harrell
    _warn_of_gaps(by_resample)
    corrected = by_resample.mean().clip(*zip(*MEASURES.values(), strict=True))
    table = pd.DataFrame(
        {"apparent": apparent, "optimism": apparent - corrected, "corrected": corrected}
    )
    table = table.rename_axis("measure")
    table.attrs = task.among.attrs | {"out_of_bag_weight": weight}
    return table


def _bootstrap(
    model: SurvivalModel, task: _Task, repeats: int, seed: int, jobs: int | None
) -> list[pd.DataFrame]:
    """Resamples by measures: on the resample itself, on all patients, and on those left out."""
    size = max(1, PATIENTS_PER_BLOCK // len(task.y))
    blocks = [range(repeats)[start : start + size] for start in range(0, repeats, size)]
    refit = partial(_refit, clone(model), task, seed)
    done = parallel_map(lambda block: list(map(refit, block)), blocks, jobs, f"{repeats:,} refits")
    scores, notes = zip(*chain.from_iterable(done), strict=True)
    for note, count in Counter(chain.from_iterable(notes)).items():
        warn(f"In {count:,} of {repeats:,} resamples: {note}")
    return [pd.DataFrame(part, columns=list(MEASURES)) for part in np.stack(scores, axis=1)]


def _refit(
    model: SurvivalModel, task: _Task, seed: int, number: int
) -> tuple[np.ndarray, list[str]]:
    """One resample's three sets of measures, and its warnings."""
    patient, y = patient_codes(task.y), replaced(task.y, patient=None)
    count = patient.max() + 1
    drawn = np.random.default_rng([seed, number, 1]).integers(count, size=count)
    copies = np.bincount(drawn, minlength=count)[patient]  # a patient comes with all of their rows
    rows = np.repeat(np.arange(len(y)), copies)
    if not (training := y.take(rows))["event"].any():
        return np.full((3, len(MEASURES)), np.nan), []
    if type(model) not in WITHOUT_INNER_SPLITS:
        # This keeps the copies of one patient on one side of every inner split.
        training = replaced(training, entry=None, patient=patient[rows])
    with noted(f"The model failed on resample {number}.") as notes:
        fitted = seeded(model, seed, number).fit(task.X.iloc[rows], training)
        survival, ranking = task.predictions(fitted)
    weights, copies = task.among.weights, copies[task.among.rows]
    order = np.argsort(weights.y["time"])  # rows in the order of time are scored faster
    scores = np.full((3, len(MEASURES)), np.nan)
    parts = np.repeat(order, copies[order]), order, order[copies[order] == 0]
    for row, part in zip(scores, parts, strict=True):
        if len(part):  # a resample of very few patients may leave nobody out
            row[:] = _scores(Measures(weights.among(part), survival[part], task.t, ranking[part]))
    return scores, notes


def _scores(measures: Measures) -> list[float]:
    return [or_nan(getattr(measures, name)) for name in MEASURES]


def _warn_of_gaps(by_resample: pd.DataFrame) -> None:
    missing = by_resample.isna().sum()
    for count, names in missing[missing > 0].groupby(missing).groups.items():
        outcome = "so the result is NaN" if count == len(by_resample) else "which are left out"
        warn(
            f"The patients cannot define {quoted(list(names))} in {count:,} of "
            f"{len(by_resample):,} resamples, {outcome}."
        )
