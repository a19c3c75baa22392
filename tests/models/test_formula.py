"""Formulas: against R, on every kind of outcome, and what they refuse."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import survbook as sb
from survbook.models.formula import formula_columns

R = json.loads((Path(__file__).parents[1] / "reference" / "formula.json").read_text())
FORMULA = "cr(age, df=3) + log(nodes) + stage * sex"


def bundled(name):
    return pd.read_csv(Path(sb.__file__).parent / "cohorts" / "from_r" / f"{name}.csv")


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.normal(60, 10, 400),
            "nodes": 1 + random.poisson(3, 400),
            "stage": pd.Categorical(random.choice(["I", "II", "III"], 400)),
            "sex": random.integers(0, 2, 400),
            "unused": random.normal(size=400),
        }
    )
    time = random.exponential(np.exp(-(((X["age"] - 60) / 15) ** 2)))
    return X, sb.outcome(random.random(400) < 0.7, time)


@pytest.fixture(scope="module")
def rotterdam():
    data = bundled("rotterdam")
    formula = "cr(age, df=3) * hormon + log(nodes + 1) + size * meno"
    return data, sb.Cox(formula=formula).fit(data, sb.outcome(data["event"], data["time"]))


def assert_equals_r(model, data, expected):
    survival = model.predict_survival(data[::100], expected["times"])
    np.testing.assert_allclose(survival, expected["survival"], rtol=0, atol=1e-6)
    assert model.joint_tests()["chisq"].to_dict() == pytest.approx(expected["joint"], abs=1e-5)
    assert model.ph_test().loc["GLOBAL", "chisq"] == pytest.approx(expected["zph"], rel=1e-5)


def test_a_spline_and_interactions_equal_r(rotterdam):
    data, model = rotterdam
    assert list(model.encoder_.knots_["age"]) == R["knots"]
    assert_equals_r(model, data, R["rotterdam"])


def test_start_stop_rows_equal_r():
    data = bundled("pbcseq")
    y = sb.outcome(data["event"], data["time"], entry=data["entry"], patient=data["patient"])
    model = sb.Cox(formula=f"cr(age, knots={R['knots']}) + log(bili) * sex").fit(data, y)
    assert_equals_r(model, data, R["pbcseq"])


def test_non_linearity_and_the_curve_equal_rms(rotterdam):
    model, expected = rotterdam[1], R["rotterdam"]
    tests = model.joint_tests()
    assert tests.loc["age", "nonlinear_chisq"] == pytest.approx(expected["nonlinear"], abs=1e-5)
    assert tests["nonlinear_p"].dropna().index.tolist() == ["age"]
    reference = rotterdam[0].iloc[[0]].assign(age=55, hormon=1)
    curve = model.effects_.contrast(reference.iloc[[0, 0, 0]].assign(age=[30, 45, 85]), reference)
    for column, values in expected["curve"].items():
        np.testing.assert_allclose(curve[column], values, rtol=0, atol=1e-6)


def test_without_a_formula_the_tests_and_curves_restate_the_summary(patients):
    model = sb.Cox().fit(*patients)
    pair = patients[0].iloc[[0, 0]].assign(stage=["I", "III"])
    summary, curve = model.summary(), model.effects_.contrast(pair, pair[:1])
    assert model.joint_tests().loc["age", "p"] == pytest.approx(summary.loc["age", "p"])
    assert np.exp(curve["upper"]).tolist() == pytest.approx([1, summary.loc["stage=III", "upper"]])


@pytest.mark.parametrize("kind", [sb.Cox, sb.PersonPeriodGLM])
def test_a_dot_is_the_model_without_a_formula(patients, kind):
    X, y = patients
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.1)
    pd.testing.assert_frame_equal(kind(formula=".").fit(X, y).summary(), kind().fit(X, y).summary())


@pytest.mark.parametrize("kind", [sb.Cox, sb.PersonPeriodGLM])
@pytest.mark.parametrize("feature", [None, "competing", "entry", "patient"])
def test_a_patient_is_predicted_alike_alone_and_after_pickling(patients, kind, feature):
    X, y = patients
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.15)
    more = {
        "competing": ~y["event"] & (np.arange(400) % 2 == 0),
        "entry": y["time"] * (np.arange(400) % 2) / 2,
        "patient": np.arange(400) // 2,
    }
    y = sb.outcome(y["event"], y["time"], **({feature: more[feature]} if feature else {}))
    model = clone(kind(formula=FORMULA)).fit(X, y)
    together = model.predict_survival(X, [0.5])[:20]
    copy, needed = pickle.loads(pickle.dumps(model)), X.drop(columns="unused")
    alone = np.vstack([copy.predict_survival(needed[at : at + 1], [0.5]) for at in range(20)])
    assert np.ptp(together) > 0.1
    np.testing.assert_allclose(alone, together, atol=1e-12)


def test_terms_are_computed_from_the_filled_in_values(patients):
    X, y = patients
    X = X.assign(nodes=(X["age"] / 10).mask(np.arange(400) < 50))
    design = sb.Cox(formula="log(nodes) + I(age**2)").fit(X, y).encoder_.table(X)
    inside = X["age"].between(*X["age"][50:].agg(["min", "max"]))
    np.testing.assert_allclose(design["log(nodes)"][inside], np.log(X["age"][inside] / 10), 1e-2)


@pytest.mark.parametrize("name", ["age at entry", "class", "ph.ecog", "a-b ~ 'c'", "µg"])
def test_any_name_works_between_backticks(patients, name):
    X, y = patients
    renamed, formula = X.rename(columns={"age": name}), f"cr(`{name}`) + log(`{name}`):sex"
    assert formula_columns(formula, renamed) == [name, "sex"]
    expected = sb.Cox(formula="cr(age) + log(age):sex").fit(X, y).predict(X)
    np.testing.assert_allclose(sb.Cox(formula=formula).fit(renamed, y).predict(renamed), expected)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("C(sex)", ["sex=1"]),
        (
            "stage + stage:age",
            ["stage=II", "stage=III", *(f"stage={'I' * n}:age" for n in (1, 2, 3))],
        ),
        ("age + cr(age, df=2) - 1", ["age", "age'"]),
        ("I(age > 65)", ["I(age > 65)"]),
    ],
)
def test_the_terms_of_a_formula(patients, formula, terms):
    assert sb.Cox(formula=formula).fit(*patients).summary()["coef"].dropna().index.tolist() == terms


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("agee", "Did you mean 'age'"),
        ("log(weight)", "Unknown predictor in the formula 'weight'"),
        ("abs(age)", r"cannot hold abs\(age\).*log, log2"),
        ("np.log(age)", "cannot hold np.log"),
        ("log(age[0])", "cannot hold"),
        ("cr(age, df=int(3))", "A spline takes"),
        ("cr(age, df=1)", "2 or more"),
        ("cr(age) + cr(age, df=4):sex", "the same df"),
        ("log(sex)", r"log\(sex\) is not a finite number"),
        ("log(stage)", "'stage' is a category"),
        ("time ~ age", "leave out the outcome"),
        ("age +", "cannot be read"),
        ("age | sex", "cannot be read"),
        ("1", "names no predictor"),
    ],
)
def test_a_bad_formula_gets_a_clear_error(patients, formula, message):
    with pytest.raises(sb.InputError, match=message):
        formula_columns(formula, patients[0])
    with pytest.raises(sb.InputError, match=message):
        sb.Cox(formula=formula).fit(*patients)


def test_an_unlisted_function_is_never_called(patients, capsys):
    for formula in ("print(1) + age", "{print(1)}", "log(print(age))", "cr(age, knots=[print(1)])"):
        with pytest.raises(sb.InputError):
            sb.Cox(formula=formula).fit(*patients)
    assert capsys.readouterr().out == ""


@pytest.mark.filterwarnings("ignore:Too few events")
def test_no_knot_is_among_the_extremes_of_a_few_patients():
    # Two patients hold a fifth of the rows, and all of the high values.
    patient = np.r_[np.arange(80), np.repeat([80, 81], 10)]
    X = pd.DataFrame({"x": np.r_[np.linspace(1, 50, 80), np.linspace(900, 1000, 20)]})
    y = sb.outcome(np.ones(100), np.random.default_rng(0).random(100), patient=patient)
    assert max(sb.Cox(formula="cr(x)").fit(X, y).encoder_.knots_["x"]) < 50


def test_a_coded_number_with_gaps_has_whole_levels(patients):
    X, y = patients
    X = X.assign(sex=X["sex"].mask(np.arange(400) < 40))
    model = sb.Cox(formula="C(sex)").fit(X, y)
    step = np.diff(model.predict(pd.DataFrame({"sex": [0.0, 1.0]})))
    assert step == pytest.approx(model.summary().loc["sex=1", "coef"])


def test_a_spline_of_two_values_is_a_line(patients):
    with pytest.warns(sb.FitWarning, match="too few different values"):
        assert sb.Cox(formula="cr(sex)").fit(*patients).summary().index.tolist() == ["sex"]
