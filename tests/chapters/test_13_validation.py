"""Chapter 13: its steps by hand, and what its prose says of rotterdam and gbsg."""

from dataclasses import replace
from unittest.mock import patch

import nbformat
import numpy as np
import pandas as pd
import pytest
from chapter_cells import NOTEBOOKS, built, run

import survbook as sb

CHAPTER = "13_validation"
SMALL = {"resamples": 2, "folds": 2}
CHANGES = {
    "cohort": "veteran",
    "validated_in": {},
    "drop": ["age"],
    "horizon": 3,
    "threshold": 0.23,
    "resamples": 3,
    "folds": 3,
    "seed": 1,
}
EXERCISES = ("solution", "self-check")


@pytest.fixture(scope="module")
def chapter():
    return run(CHAPTER, without=EXERCISES, **SMALL)


def test_the_steps_by_hand_agree_with_the_package(chapter):
    names = chapter.names
    assert names["optimism_gap"] < 1e-5 and names["benefit_gap"] < 1e-9
    assert names["calibration_gap"] < 1e-3  # lifelines' baseline hazard is Breslow's
    assert np.allclose(names["tested"]["risk"], 1 - names["survival"], atol=1e-3)


def test_every_published_figure_is_reproduced(chapter):
    assert set(chapter.tables["validation_claims"]["verdict"]) == {"reproduced"}


def test_the_cohorts_and_the_decisions_are_as_the_prose_says(chapter):
    names = chapter.names
    X, X_test, y_test = names["X"], names["X_test"], names["y_test"]
    assert X_test["nodes"].min() == 1 and 0.45 < X["nodes"].eq(0).mean() < 0.55
    assert X["grade"].eq("3").mean() > 0.7 and X_test["grade"].eq("3").mean() < 0.3
    assert 0.37 < np.mean(~y_test["event"] & (y_test["time"] < 5)) < 0.43

    curve = sb.diagnostics.calibration_curve(y_test, names["survival"], 5, [0.5, 0.95])
    assert curve["lower"].iloc[0] > 0.5 and curve["observed"].iloc[1] < 0.95

    def gain(thresholds):
        model, everyone = (
            sb.diagnostics.net_benefit(y_test, each, 5, thresholds)
            for each in names["policies"].values()
        )
        return model - np.maximum(everyone, 0)

    assert np.abs(gain(np.linspace(0, 0.35, 15))).max() < 0.01
    assert gain(np.linspace(0.4, 0.8, 17)).min() > 0
    assert (1 - names["basic"] > 0.23).all() and np.mean(1 - names["extended"] > 0.23) > 0.9


def simulated(size, seed, faster=1.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"time": random.normal(size=size), "arm": random.choice([*"abc"], size)})
    event = random.exponential(10 / faster / np.exp(X["time"]))
    leaves = random.exponential(12, size)
    X.loc[:2, "time"] = np.nan
    y = sb.outcome(event < leaves, np.minimum(event, leaves))
    return sb.Cohort("simulated", X.astype({"arm": "category"}), y)


def run_on(first, second):
    with patch.object(sb, "load_cohort", lambda _: replace(first, validation=second)):
        return run(CHAPTER, without=("published-data", *EXERCISES), horizon=5, **SMALL)


@pytest.mark.slow
def test_a_doubled_hazard_is_noticed_and_recalibration_finds_it():
    tables = run_on(simulated(400, 0), simulated(600, 1, faster=2)).tables
    measures = tables["validation_recalibration"].set_index(["assessment", "measure"])
    assert measures.loc[("Original model", "observed_over_expected"), "lower"] > 1
    assert tables["validation_updates"].loc[0, "intercept a"] == pytest.approx(np.log(2), abs=0.2)
    brier = measures["estimate"].xs("brier", level="measure")
    assert brier["New intercept"] < brier["Original model"]


@pytest.mark.slow
def test_the_validation_patients_do_not_reach_the_model_by_hand():
    first, second = simulated(200, 0), simulated(200, 1)
    changed = replace(second, X=second.X.copy())
    changed.X.loc[100:, "time"] += 1
    before, after = (run_on(first, each).names for each in (second, changed))
    assert np.array_equal(before["fitted"].coef_, after["fitted"].coef_)
    assert np.allclose(before["tested"]["risk"][:100], after["tested"]["risk"][:100])


@pytest.mark.slow
def test_risks_that_round_to_one_do_not_stop_the_check_by_hand():
    second = simulated(200, 1)
    second.X.loc[10:14, "time"] = [4.5, 5, 5.5, 6, 6.5]  # their survival is far below 1e-16
    assert run_on(simulated(200, 0), second).names["calibration_gap"] < 0.01


@pytest.mark.slow
def test_a_cohort_with_no_second_one_is_split_and_the_finding_says_so():
    ran = run_on(simulated(300, 0), None)
    development, validation = ran.names["X"].index, ran.names["X_test"].index
    assert sorted([*development, *validation]) == list(range(300)) and len(validation) == 100
    assert any("a random two thirds of this cohort, and validated" in each for each in ran.outputs)


@pytest.mark.parametrize(
    ("inputs", "sizes", "limits"),
    [
        ((0.051, 25, 0.065, 2.07, 2), [4286, 866], [0.113, 0.131]),
        ((0.16, 5, 0.11, 3.9, 5), [256, 113], [0.361, 0.479]),
        ((0.45, 12, 0.002, 300, 180), [174, 209], [0.257, 0.345]),
    ],
)
def test_the_sample_size_agrees_with_pmsampsize(inputs, sizes, limits):
    """The values are those of pmsampsize 0.1.0, with `type="s"`.

    Its third criterion gives the risk's 95% limits at the larger of the other two sizes.
    """
    cells = nbformat.read(NOTEBOOKS / f"{CHAPTER}.ipynb", 4).cells
    names = {"np": np, "pd": pd}
    exec(next(cell.source for cell in cells if "def riley" in cell.source), names)
    ours = names["riley"](*inputs)
    assert ours.iloc[:2].tolist() == pytest.approx(sizes, abs=1)
    margin = 0.05 * np.sqrt(ours["precise_risk"] / max(sizes))
    assert margin == pytest.approx((limits[1] - limits[0]) / 2, abs=0.001)


@pytest.mark.full_book
def test_the_prose_agrees_with_the_full_build():
    tables = built()

    def columns(name):
        by_assessment = tables[f"validation_{name}"].groupby("assessment", sort=False)
        return [each.set_index("measure") for _, each in by_assessment]

    apparent, corrected, german = columns("performance")
    own, other = corrected["estimate"], german["estimate"]
    assert 0 < apparent.loc["concordance", "estimate"] - own["concordance"] < 0.005
    assert abs(own["concordance"] - other["concordance"]) < 0.02
    assert other["brier"] > own["brier"] and other["ici"] > own["ici"]
    assert german.loc["observed_over_expected", "lower"] > 1
    assert german.loc["calibration_slope", "upper"] < 1

    default, marginal = (each["estimate"] for each in columns("weights"))
    assert marginal["auc"] > default["auc"] + 0.02 and marginal["brier"] < default["brier"]

    original, intercept, slope = (each["estimate"] for each in columns("recalibration"))
    assert intercept["observed_over_expected"] == pytest.approx(1, abs=0.01)
    assert 0.4 < intercept["ici"] / original["ici"] < 0.6
    assert abs(intercept["brier"] - original["brier"]) < 0.003
    assert slope["brier"] >= intercept["brier"]

    for rival in columns("other_models"):
        assert 0 < rival.loc["concordance", "estimate"] < 0.03
        assert -0.01 < rival.loc["brier", "estimate"] < 0
        assert rival.loc["concordance", "lower"] < 0.005 and rival.loc["brier", "upper"] > -0.002

    without, with_pgr, difference = columns("pgr")
    assert without.loc["concordance", "upper"] > with_pgr.loc["concordance", "estimate"]
    assert (difference["lower"] * difference["upper"] > 0).all()
    assert difference.loc["concordance", "lower"] > 0
    ours = tables["validation_claims"].set_index("id")["ours"]
    assert ours["M5.net_benefit"] <= ours["M4.net_benefit"]


@pytest.mark.full_book
def test_noise_raises_the_apparent_score_and_lowers_the_corrected_one():
    table = built()["validation_performance"].query("measure == 'concordance'")
    apparent, corrected, _ = table["estimate"]
    with_noise = run(CHAPTER, **SMALL).names["with_noise"]
    assert with_noise[0] > apparent and with_noise[1] < corrected
