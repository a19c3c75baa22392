"""Missing values are predicted from the patient's other predictors."""

import pickle
import tracemalloc
from itertools import product

import lifelines
import numpy as np
import pandas as pd
import pytest
from models.confounding import confounded
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import survbook as sb
from survbook.models.adapters import as_survival_model

KINDS, CAUSES = ["numeric", "binary", "category"], ["nothing", "age", "treatment"]


def with_means(X):
    table = pd.get_dummies(X, drop_first=True, dtype=float).astype(float)
    table.loc[X["severity"].isna(), table.columns.str.startswith("severity")] = np.nan
    return table.fillna(table.mean())


def hazard_ratio(X, y):
    return sb.Cox().fit(X, y).summary().loc["treated", "hazard_ratio"]


def correlated(patients, columns, correlation=0.5):
    random = np.random.default_rng(0)
    shared, own = random.normal(size=(patients, 1)), random.normal(size=(patients, columns))
    table = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return pd.DataFrame(table).add_prefix("x")


@pytest.mark.parametrize(("kind", "cause"), list(product(KINDS, CAUSES)))
def test_a_useless_treatment_looks_useless_and_with_means_it_does_not(kind, cause):
    X, y = confounded(kind, cause, 0.3, seed=0, patients=60_000)
    assert hazard_ratio(X, y) == pytest.approx(1, abs=0.05)
    assert hazard_ratio(with_means(X), y) > 1.15


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "cause", "share"), list(product(KINDS, CAUSES, [0.2, 0.4])))
def test_its_hazard_ratio_averages_one_in_small_cohorts(kind, cause, share):
    ratios = [hazard_ratio(*confounded(kind, cause, share, seed, 1000)) for seed in range(200)]
    assert np.mean(ratios) == pytest.approx(1, abs=0.05)


def test_another_librarys_model_gets_the_same_values():
    X, y = confounded("category", "treatment", 0.3, seed=0, patients=1000)
    theirs = as_survival_model(lifelines.CoxPHFitter()).fit(X, y).estimator_
    assert theirs.hazard_ratios_["treated"] == pytest.approx(hazard_ratio(X, y), abs=1e-3)


def test_a_classifier_gets_them_too():
    X = correlated(1000, 2, correlation=0.95)
    label = (X["x0"] > 0).to_numpy()
    X["x0"] = X["x0"].mask(X.index >= 500)
    split, model = [(np.arange(500), np.arange(500, 1000))], {"Logistic": LogisticRegression(C=1e4)}
    scores = sb.evaluate_classifiers(model, X, label, split, jobs=1)
    assert scores["accuracy"].item() > 0.85


@pytest.mark.parametrize("share", [0, 0.3])
def test_several_gaps_take_their_true_conditional_means(share):
    X = correlated(30_000, 4)
    # The first column decides what is recorded, so the recorded values are not typical.
    lacking = np.random.default_rng(1).random(X.shape) < 2 * share * (X[["x0"]] > 0).to_numpy()
    lacking[:, 0] = False
    new = pd.DataFrame([[2, None, None, None], [2, 1, None, None], [None, 1, 1, 1]], columns=[*X])
    expected = [[2, 1, 1, 1], [2, 1, 1, 1], [0.75, 1, 1, 1]]
    assert_allclose(sb.Encoder().fit(X.mask(lacking)).table(new), expected, atol=0.03)


def test_an_unseen_level_is_predicted_as_a_missing_one_is():
    X, _ = confounded("category", "nothing", 0, seed=0, patients=2000)
    new = pd.DataFrame({"treated": [0, 1, 1], "age": [-1, 1, 1], "severity": ["D", "D", None]})
    with pytest.warns(sb.FitWarning, match="'severity'"):
        worst = sb.Encoder().fit(X).table(new)["severity=C"]
    assert worst[0] < 0.1 and worst[1] > 0.5 and worst[1] == pytest.approx(worst[2])


def test_the_table_keeps_recorded_values_and_guesses_within_their_range():
    X = np.exp(correlated(500, 2, correlation=0.8))
    X["x0"] = X["x0"].mask(X["x1"] > 3)
    encoder = sb.Encoder().fit(X)
    table, seen = encoder.table(X), X["x0"].notna()
    assert_array_equal(table[seen], X[seen])
    assert_allclose(encoder.transform(X), (table - table.mean()) / encoder.scale_, atol=1e-9)
    extreme = encoder.table(pd.DataFrame({"x0": np.nan, "x1": [-1e3, 1e3]}))
    assert extreme["x0"].tolist() == [X["x0"].min(), X["x0"].max()]


def test_a_column_that_others_determine_is_still_left_out(simulated):
    X, y = simulated
    X = X.assign(born=(X["year"] - X["age"]).mask(X.index % 10 == 1))
    with pytest.warns(sb.FitWarning, match="determine it: 'born'"):
        sb.Cox().fit(X, y)


@pytest.mark.parametrize("share", [0, 0.1])
def test_a_wide_cohort_finds_the_related_column_in_little_memory(share):
    X = correlated(300, 4000, correlation=0)
    X["x3999"] = 0.9 * X["x0"] + np.sqrt(0.19) * X["x3999"]
    training = X[:200].mask(np.random.default_rng(1).random((200, 4000)) < share)
    tracemalloc.start()
    encoder = sb.Encoder().fit(training)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 * 4  # less than the correlations of all pairs would take
    guess = encoder.table(X[200:].assign(x0=np.nan))["x0"]
    assert np.mean((guess - X["x0"][200:]) ** 2) < 0.3  # the best is 0.19, and the mean gives 1


def test_a_seldom_recorded_column_does_not_spoil_the_others():
    X = correlated(1500, 12)
    training = X[:1000].assign(x0=X["x0"][:16])
    guess = sb.Encoder().fit(training).table(X[1000:].assign(x0=np.nan, x1=np.nan))
    errors = ((guess - X[1000:]) ** 2).mean()
    assert errors["x1"] < 0.62 and errors["x0"] < 1.1  # the best is 0.55


def test_the_encoder_keeps_no_patients():
    small, large = (len(pickle.dumps(sb.Encoder().fit(correlated(n, 5)))) for n in (200, 20_000))
    assert large == small
