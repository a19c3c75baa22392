"""What every model promises."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from models import hard_cohorts
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis

import survbook as sb
from survbook.core.outcomes import outcome
from survbook.core.risk_sets import product_limit
from survbook.models.adapters import as_survival_model

TIMES = [0, 0.5, 2, 5, 10, 15, 20]
MODELS = {
    "kaplan_meier": (sb.KaplanMeier(), {}),
    "cox": (sb.Cox(), {}),
    "glm": (sb.PersonPeriodGLM(), {"cuts": [[2, 8], None]}),
    "gam": (sb.PersonPeriodGAM(), {"k": [4, 5]}),
    "forest": (sb.PersonPeriodClassifier(sb.ProbabilityForest(30)), {"cuts": [[2, 8], None]}),
    "logistic": (sb.PersonPeriodClassifier(LogisticRegression()), {"estimator__C": [0.1, 1]}),
    "survival_forest": (sb.SurvivalForest(20), {"min_samples_leaf": [5, 15]}),
    "boosted_hazard": (sb.BoostedHazard(), {"n_estimators": [0, 5]}),
    "ensemble": (sb.Ensemble(), {"random_state": [1]}),
    "case": (sb.CASE(), {"n_periods": [5, 10]}),
    "case_logistic": (sb.CASE(LogisticRegression()), {"estimator__C": [0.1, 1]}),
    "deepsurv": (sb.DeepSurv(), {"hidden": [(4,), (8, 4)]}),
}
PEERS = {"lifelines": CoxPHFitter(), "scikit-survival": CoxPHSurvivalAnalysis()}

DEFAULTS = {
    "glm": sb.PersonPeriodGLM(),
    "gam": sb.PersonPeriodGAM(),
    "classifier": sb.PersonPeriodClassifier(),
    "boosted_hazard": sb.BoostedHazard(),
    "survival_forest": sb.SurvivalForest(),
    "deepsurv": sb.DeepSurv(),
    "case": sb.CASE(),
    "ensemble": sb.Ensemble(),
}


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


@pytest.fixture
def model(name):
    return clone(MODELS[name][0])


def assert_curves(survival):
    assert ((survival >= 0) & (survival <= 1)).all()
    assert (np.diff(survival, axis=1) <= 0).all()


def test_curves_and_risks_are_sound(model, name, simulated):
    X, y = simulated
    survival = model.fit(X[:200], y[:200]).predict_survival(X[200:], TIMES)
    assert survival.shape == (100, len(TIMES))
    assert_curves(survival)
    assert (survival[:, 0] == 1).all()
    observed = sb.KaplanMeier().fit(X[200:], y[200:]).predict_survival(X[:1], TIMES[:5])[0]
    assert_allclose(survival[:, :5].mean(axis=0), observed, atol=0.12)
    if name != "kaplan_meier":
        assert model.score(X[200:], y[200:]) > 0.65
        assert sb.metrics.time_auc(y[200:], -survival[:, 3], 5) > 0.7


def gap_to_kaplan_meier(model, X, y):
    """Of the held-out mean curve, from the 2nd to the 92nd percentile of follow-up."""
    times = np.quantile(y["time"], np.linspace(0.02, 0.92, 181))
    curves = [
        clone(model).fit(X.iloc[train], y[train]).predict_survival(X.iloc[test], times)
        for train, test in sb.splits.repeated_folds(y, 4)
    ]
    return np.abs(np.concatenate(curves).mean(axis=0) - product_limit(y).at(times))


SMALL = ["veteran", "whas500", "heart_failure", *hard_cohorts.SIMULATED]
LARGE = ["support2", "rhc", "LeukSurv", "GBSG2", "pbc", "dataDIVAT2", "UnempDur"]


def is_quick(default, cohort):
    grows_a_forest = default in ("classifier", "survival_forest", "ensemble")
    return cohort in (SMALL[:1] if grows_a_forest else SMALL)


@pytest.mark.filterwarnings("ignore::survbook.FitWarning")
@pytest.mark.parametrize(
    ("default", "cohort"),
    [
        pytest.param(*pair, marks=() if is_quick(*pair) else pytest.mark.slow)
        for pair in product(DEFAULTS, SMALL + LARGE)
    ],
)
def test_the_held_out_mean_curve_is_as_close_to_kaplan_meier_as_coxs(default, cohort):
    X, y = hard_cohorts.load(cohort)
    excess = gap_to_kaplan_meier(DEFAULTS[default], X, y) - gap_to_kaplan_meier(sb.Cox(), X, y)
    assert excess.max() < 0.02


@pytest.mark.parametrize("model", [sb.PersonPeriodGLM(None, True), sb.CASE(None, 30, 20, True)])
def test_that_check_fails_for_the_published_forms(model):
    X, y = hard_cohorts.load("veteran")
    assert (gap_to_kaplan_meier(model, X, y) - gap_to_kaplan_meier(sb.Cox(), X, y)).max() > 0.03


def test_a_time_past_the_follow_up_is_refused_unless_the_curve_is_extended(model, simulated):
    X, y = simulated
    last = y["time"].max()
    at_last = model.fit(X, y).predict_survival(X, [last])
    with pytest.raises(sb.InputError, match=f"from 0 to {last:g}.* at 1825"):
        model.predict_survival(X, [365, 1825])
    assert_array_equal(model.predict_survival(X, [365, 1825], extend=True), np.tile(at_last, 2))


def test_tables_with_one_index_in_two_orders_are_refused(model, simulated):
    X, y = simulated[0], pd.DataFrame(simulated[1])
    with pytest.raises(sb.InputError, match="different orders"):
        model.fit(X, y.sample(frac=1, random_state=0))
    with pytest.raises(sb.InputError, match="different orders"):
        model.fit(X[:-1], y[1:])
    with pytest.raises(sb.InputError, match="different orders"):
        model.fit(X, y).score(X[::-1], y)


def test_clones_and_pickles_agree(model, simulated):
    X, y = simulated
    with pytest.raises(NotFittedError):
        model.predict(X)
    before = repr(model), X.copy(), y.copy()
    expected = model.fit(X, y).predict_survival(X, TIMES)
    assert (repr(model), X.equals(before[1]), (y == before[2]).all()) == (before[0], True, True)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_survival(X, TIMES), expected)
    assert_array_equal(clone(model).fit(X, pd.DataFrame(y)).predict_survival(X, TIMES), expected)


def test_works_in_a_pipeline_inside_a_search(model, name, simulated):
    X, y = simulated
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["age", "year"])), model)
    grid = {f"{pipeline.steps[-1][0]}__{key}": values for key, values in MODELS[name][1].items()}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ == 0.5 if name == "kaplan_meier" else search.best_score_ > 0.6
    assert search.predict(X).shape == (300,)


def test_units_and_origin_do_not_matter(model, simulated):
    X, y = simulated
    other = X.assign(age=X["age"] * 2**25, year=X["year"] - 2000)
    expected = model.fit(X, y).predict_survival(X, TIMES)
    assert_allclose(model.fit(other, y).predict_survival(other, TIMES), expected, atol=1e-5)


def test_columns_are_matched_by_name(model, simulated):
    X, y = simulated
    expected = model.fit(X, y).predict_survival(X, TIMES)
    shuffled = X[["stage", "year", "age"]].assign(extra=1)
    assert_array_equal(model.predict_survival(shuffled, TIMES), expected)
    assert_allclose(model.predict_survival(X[7:8], TIMES[::-1]), expected[7:8, ::-1], atol=1e-6)
    with pytest.raises(sb.InputError, match="'age'"):
        model.predict(X.drop(columns="age"))


@pytest.mark.filterwarnings("ignore::survbook.FitWarning")
@pytest.mark.parametrize("name", [*MODELS, *PEERS])
def test_a_patients_prediction_is_the_same_alone_and_in_any_batch(name, simulated):
    X, y = simulated
    random = np.random.default_rng(0)
    cost = (2e7 + 1e5 * (X["age"] - 60) + random.normal(0, 1e6, 300)).round()
    X = X.assign(cost=cost, smoker=random.integers(0, 2, 300))
    X = X.mask(random.random(X.shape) < 0.15)
    model = clone(as_survival_model(PEERS[name]) if name in PEERS else MODELS[name][0]).fit(X, y)
    new = X[:8].astype(object)
    new.loc[0, "cost"], new.loc[1, "stage"], new.loc[2, "smoker"] = 20100115, "IV", "yes"
    new.loc[3], new.loc[4, ["age", "cost"]] = None, np.nan
    survival, risk = model.predict_survival(new, TIMES), model.predict(new)
    for rows in [*([row] for row in range(8)), [7, 0, 0, 3], [4, 2, 1]]:
        # pandas gives a column the type that these rows alone suggest.
        batch = pd.DataFrame(new.iloc[rows].to_dict("records"))
        assert_allclose(model.predict_survival(batch, TIMES), survival[rows], atol=1e-6)
        assert_allclose(model.predict(batch), risk[rows], atol=1e-5)
    for costs in (["1.250"], ["1.250", "1.250,5"], ["1.250", 980]):
        with pytest.raises(sb.InputError, match="read_cohort"):
            model.predict(X[: len(costs)].assign(cost=costs))


def test_other_forms_of_the_same_input(model, simulated):
    X, y = simulated[0][["age", "year"]], simulated[1]
    expected = model.fit(X, y).predict_survival(X, TIMES[:5])
    assert list(model.feature_names_in_) == ["age", "year"]
    in_days = pd.DataFrame({"event": y["event"], "time": pd.to_timedelta(y["time"], "D")})
    renamed = y.astype([("fstat", bool), ("lenfol", float)])
    for table, result in ((csr_array(X), renamed), (X.to_numpy(), in_days)):
        assert_allclose(
            model.fit(table, result).predict_survival(X, TIMES[:5]), expected, atol=0.02
        )
        assert not hasattr(model, "feature_names_in_")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (sb.CASE(trials=-1), "trials"),
        (sb.CASE(max_rows="x"), "max_rows"),
        (sb.SurvivalForest(0), "n_estimators"),
        (sb.PersonPeriodGAM(k=2.5), "k must"),
    ],
)
def test_a_bad_setting_is_named(model, cause, simulated):
    with pytest.raises(sb.InputError, match=cause):
        model.fit(*simulated)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (sb.PersonPeriodClassifier(LogisticRegression(class_weight="balanced")), "far too low"),
        (sb.CASE(period=365.25, n_periods=2), "outlasts all follow-up"),
    ],
)
def test_a_setting_that_ruins_the_curves_is_named(model, cause, heart):
    with pytest.warns(sb.FitWarning, match=cause):
        model.fit(heart.X, heart.y)


def test_gaps_constants_and_new_levels_go_on_and_are_named(model, simulated):
    X, y = simulated
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2).assign(weight=1, period=X["year"])
    with pytest.warns(sb.FitWarning, match="'weight'"):
        model.fit(X, y)
    with pytest.warns(sb.FitWarning, match="'stage'"):
        assert_curves(model.predict_survival(X.assign(stage="IV"), TIMES))


@pytest.mark.filterwarnings("ignore::survbook.FitWarning")
@pytest.mark.parametrize("seed", range(6))
def test_tiny_tied_and_separated_cohorts_still_give_curves(model, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(14, [0, 1, 3, 8, 20, 2][seed]))).add_prefix("x")
    y = outcome(
        [1, 1, *(random.random(12) < [0.5, 1, 0, 0.5, 0.5, 1][seed])], random.integers(0, 9, 14)
    )
    assert_curves(model.fit(X, y).predict_survival(X * 3, TIMES, extend=True))
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (pd.DataFrame({"event": [1, 2], "time": [1, 2]}), "0/1"),
        (pd.DataFrame({"event": [1, 0], "time": [-1, 2]}), "zero or more"),
        (pd.DataFrame({"event": [0, 0], "time": [1, 2]}), "no event"),
        (pd.DataFrame({"event": [1], "time": [1]}), "2 patients"),
        (pd.DataFrame({"event": [1, 0], "time": pd.date_range("2020", periods=2)}), "are dates"),
        ([0, 1], "'event' and 'time'"),
    ],
)
def test_a_bad_outcome_is_refused(model, y, cause):
    with pytest.raises(sb.InputError, match=cause):
        model.fit([[1], [2]], y)


@pytest.mark.parametrize("kind", [sb.Cox, sb.PersonPeriodGLM, sb.BoostedHazard])
def test_patients_with_the_same_predictors_tie_exactly(kind, heart):
    model = kind().fit(heart.X, heart.y)
    for patient in range(20):
        assert np.ptp(model.predict(heart.X.iloc[[patient] * 7])) == 0
