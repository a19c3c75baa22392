"""Fit each model on each split's training patients, and score it on the others."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from survbook.core import metrics
from survbook.core.errors import BuildError, FitWarning, InputError, NoScore, warn
from survbook.core.outcomes import (
    as_outcome,
    as_time,
    as_times,
    field,
    paired,
    refuse,
)
from survbook.core.risk_sets import last_time
from survbook.core.splits import Split, is_label
from survbook.models.adapters import as_survival_model
from survbook.models.base import tree_input
from survbook.models.censoring_weights import check_censoring, follow_up_weights
from survbook.models.classifiers import check_classifier
from survbook.models.encoder import Encoder, as_frame
from survbook.validation.parallel import parallel_map
from survbook.validation.scorers import curve_scores, horizon_scores, label_scores, or_nan

Scorer = Callable[[Any, pd.DataFrame, np.ndarray], dict[str, Any]]

# Small fits travel to a worker in blocks of about this many patients.
PATIENTS_PER_BLOCK = 3000


def evaluate(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    splits: Sequence[Split],
    horizon: float,
    train: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    censoring: str = "marginal",
) -> pd.DataFrame:
    """Score survival models on shared splits of the patients.

    Parameters
    ----------
    models
        Models by name. Ours, scikit-survival's estimators and lifelines' regression fitters all
        work as they are.
    splits
        (train, test) positions, from `sb.splits`.
    horizon
        The time at which the AUC, the Brier score and the labels are taken.
    train
        Also score the training patients.
    seed
        Each split's `random_state` is derived from it.
    jobs
        Worker processes, by default one per core; the results do not depend on it.
    censoring
        As in `validate`, but by default the weights that the papers' protocols use.

    Returns
    -------
    DataFrame
        One row per `model`, `split` and `part`, with `concordance`, `auc`, `brier`, the scores of
        `metrics.classification` on patients whose status is known, and the fit's warnings in
        `notes`. A score that a split's patients cannot define is NaN. With delayed entry, each risk
        starts at the patient's own entry, and `notes` says if it had to start later.
    """
    check_censoring(censoring)
    _check_followed(y, horizon := as_time(horizon))
    scorer = partial(horizon_scores, horizon=horizon, censoring=censoring)
    return score_splits(models, X, y, splits, scorer, train, seed, jobs)


def evaluate_curves(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    splits: Sequence[Split],
    times: Any,
    seed: int = 0,
    jobs: int | None = None,
) -> pd.DataFrame:
    """As `evaluate`, for whole curves at rising `times`.

    Parameters
    ----------
    models
        Survival models by name.

    Returns
    -------
    DataFrame
        One row per `model` and `split`, with the `curve_scores`. `pooled` joins their curves.
    """
    times = as_times(times)
    _check_followed(y, times[max(len(times) - 2, 0)])  # the last period may be incomplete
    return score_splits(models, X, y, splits, partial(curve_scores, times=times), False, seed, jobs)


def _check_followed(y: Any, time: float) -> None:
    try:
        refuse(as_outcome(y), "Apart from the concordance, a score", "start-stop")
    except NoScore as reason:
        warn(str(reason))
    if time > (last := last_time(as_outcome(y))):
        raise InputError(f"No patient is followed to {time:g}. Choose a time from 0 to {last:g}.")


def evaluate_classifiers(
    classifiers: Mapping[str, Any],
    X: Any,
    label: Any,
    splits: Sequence[Split],
    seed: int = 0,
    jobs: int | None = None,
) -> pd.DataFrame:
    """As `evaluate`, for ordinary classifiers of a 0/1 label. Each split encodes its own X.

    Parameters
    ----------
    classifiers
        scikit-learn classifiers with `predict_proba`, by name.

    Returns
    -------
    DataFrame
        One row per `model` and `split`, with the scores of `metrics.classification`.
    """
    encoded = {
        name: make_pipeline(Encoder(), FunctionTransformer(tree_input), classifier)
        for name, classifier in classifiers.items()
    }
    for classifier in classifiers.values():
        check_classifier(classifier)
    return score_splits(encoded, X, label, splits, label_scores, seed=seed, jobs=jobs)


def score_splits(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    splits: Sequence[Split],
    scorer: Scorer,
    train: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    timed: bool = False,
) -> pd.DataFrame:
    """Fit each model on each split's training patients, and score it with your own function.

    Parameters
    ----------
    models, train
        As in `evaluate`.
    y
        An outcome, or a 0/1 label for ordinary classifiers.
    scorer
        A function of (fitted, X_test, y_test) that returns a dict of scores.
    timed
        Add each fit's processor `seconds`, the one column that differs from run to run.

    Returns
    -------
    DataFrame
        One row per `model`, `split` and `part`, with a column for each of the scorer's keys.
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('models must be a dict of models by name, such as {"Cox": sb.Cox()}.')
    if is_label(y):
        y = paired(X, y, metrics.as_label).astype(int)
    else:
        y, models = paired(X, y), {name: as_survival_model(each) for name, each in models.items()}
    X, patient = as_frame(X), field(y, "patient")
    numbered = list(enumerate(splits))
    for number, (training, test) in numbered:
        if np.isin(patient[test], patient[training]).any():
            raise InputError(
                f"Split {number} has a patient on both sides. Make the splits with sb.splits."
            )
    size = max(1, PATIENTS_PER_BLOCK // len(y))
    # Models take turns, so that the time left can be estimated from the start.
    blocks = [
        (name, model, numbered[start : start + size])
        for start in range(0, len(numbered), size)
        for name, model in models.items()
    ]
    label = f"{len(models) * len(numbered):,} fits"
    score_block = partial(_score_block, X, y, scorer, train, seed)
    scored = parallel_map(score_block, blocks, jobs, label)
    by_model = (scored[at :: len(models)] for at in range(len(models)))
    table = pd.DataFrame(row for each in by_model for block in each for row in block)
    return table if timed else table.drop(columns="seconds")


def adjusted_ibs(
    by_split: pd.DataFrame, X: Any, y: np.ndarray, splits: Sequence[Split], times: np.ndarray
) -> list[float]:
    """For each row from `evaluate_curves`, its IBS under the cohort's `follow_up_weights`.

    Returns
    -------
    list of float
        An integrated Brier score for each row of `by_split`. Lower is better.
    """
    weights = follow_up_weights(X, y, times)
    return [
        or_nan(metrics.integrated_brier, y[test], survival, times, weights[test])
        for survival, number in zip(by_split["survival"], by_split["split"], strict=True)
        for test in [splits[number][1]]
    ]


def pooled(by_split: pd.DataFrame, model: str, column: str) -> np.ndarray:
    """One model's per-patient values, joined over the test sets in the order of the splits.

    Parameters
    ----------
    model
        The model's name.
    column
        A column that holds an array for each split, such as "survival".

    Returns
    -------
    array
        A row for each test patient of each split, which is not the order of `X`.
    """
    return np.concatenate(by_split.loc[by_split["model"] == model, column].tolist())


def _score_block(
    X: pd.DataFrame,
    y: np.ndarray,
    scorer: Scorer,
    train: bool,
    seed: int,
    block: tuple[str, Any, list[tuple[int, Split]]],
) -> list[dict[str, Any]]:
    name, template, splits = block
    rows = []
    for number, (training, test) in splits:
        model = seeded(template, seed, number)
        parts = {"test": test, "train": training} if train else {"test": test}
        with noted(f"{name} failed on split {number}.") as notes:
            started = time.process_time()
            model.fit(X.iloc[training], y[training])
            seconds = time.process_time() - started
            scores = {part: scorer(model, X.iloc[at], y[at]) for part, at in parts.items()}
        for part, values in scores.items():
            keys = {"model": name, "split": number, "part": part}
            rows.append(keys | {**values, "notes": "\n".join(notes), "seconds": seconds})
    return rows


def seeded(template: Any, seed: int, number: int, only_unset: bool = False) -> Any:
    """An unfitted copy, with each `random_state` derived from the seed and the fit's number."""
    settings = template.get_params()
    keys = [key for key in settings if key.endswith("random_state")]
    keys = [key for key in keys if settings[key] is None or not only_unset]
    state = int(np.random.default_rng([seed, number]).integers(2**31))
    return clone(template).set_params(**dict.fromkeys(keys, state))


@contextmanager
def noted(failure: str) -> Iterator[list[str]]:
    """Collects a fit's warnings in a list, and starts any error with the words in `failure`."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            yield notes
        except Exception as error:
            kind = InputError if isinstance(error, InputError) else BuildError
            raise kind(f"{failure} {type(error).__name__}: {error}") from error
    said = []
    for each in caught:
        if issubclass(each.category, FitWarning):
            said.append(str(each.message).partition("\n")[0])
        elif "converge" in f"{each.category.__name__} {each.message}".lower():
            said.append("The fit did not converge, so its predictions may be poor.")
        else:  # a library's other warnings are about the code, and are no result of the model
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    notes.extend(dict.fromkeys(said))
