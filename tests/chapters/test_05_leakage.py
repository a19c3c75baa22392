"""Chapter 5: its steps by hand, its copy of R's glm, and what it says of heart failure."""

from dataclasses import replace

import numpy as np
import pytest
from chapter_cells import built, run

import survbook as sb

SMALL = {"repeats": 1, "trees": 5}
CHANGES = {
    "cohort": "GBSG2",
    "drop": ["age"],
    "horizon": 120,
    "trees": 10,
    "repeats": 2,
    "seed": 1,
}


@pytest.fixture(scope="module")
def chapter():
    return run("05_leakage", **SMALL)


def test_the_scores_by_hand_are_survbooks(chapter):
    assert chapter.names["scores_gap"] < 1e-3


def test_the_grid_starts_with_the_full_experiments_own_fits(chapter):
    grid, means = chapter.names["grid_means"], chapter.names["means"]
    for model, option in {"Logistic": "almost no penalty", "XGBoost": "default"}.items():
        ours = grid.loc[("labelled 0", "eleven", model, option), "roc_auc"]
        assert ours == pytest.approx(means.loc[("Clinical", model), "roc_auc"], abs=0.005)


# From R 4.2.2: predict(glm(label ~ x, binomial, weights = 3.5 / class size), type = "response").
@pytest.mark.parametrize(
    ("label", "in_r"),
    [
        ([0, 0, 0, 0, 1, 1, 1], [2.220446049e-16, 1.118561617e-02, 9.230771247e-01]),
        ([0, 1, 0, 0, 1, 0, 1], [0.0609696596, 0.5237106039, 0.5349587092]),
    ],
)
def test_the_copy_of_glm_agrees_with_r_even_when_the_labels_are_separated(chapter, label, in_r):
    model = chapter.names["LikeR"](class_weight="balanced")
    model.fit(np.arange(1.0, 8)[:, None], np.array(label))
    ours = model.predict_proba(np.array([[-5], [4.4], [4.55]]))[:, 1]
    np.testing.assert_allclose(ours, in_r, rtol=1e-4)


def test_the_audit_stops_on_a_copy_of_follow_up_as_the_chapter_says(chapter):
    data = chapter.names["data"]
    leaking = replace(data, X=data.X.join(chapter.names["follow_up"]))
    assert [each.column for each in sb.audit(leaking) if each.certain] == ["observed follow-up"]


def test_the_statements_that_need_no_repeats(chapter):
    risk = chapter.tables["leakage_later_events"].set_index("group")["mean_risk"]
    assert risk["Event after it"] == pytest.approx(risk["Event by the horizon"], abs=0.05)
    assert risk["Event after it"] > risk["No event seen"] + 0.15
    assert chapter.names["no_model"] > 0.999
    assert chapter.names["disguised"] > 0.9


@pytest.mark.full_book
def test_what_it_says_of_the_scores():
    tables = built()
    auc = tables["leakage_scores"].query("metric == 'roc_auc'").set_index("predictors")["mean"]
    assert auc["Clinical"].between(0.65, 0.8).all() and (auc.drop("Clinical") > 0.98).all()
    common = tables["leakage_common_form"].set_index("version")["mean"]
    assert common["Survival model, at the horizon"] < common["Survival model, event label"]
    assert common["Survival model, at the horizon"] < common["Event label, without it"].min()
    # With a quarter of the splits, the leak must still stand far above their Monte Carlo error.
    forms = tables["leakage_common_form"].set_index(["version", "model"])
    gain = (
        forms.loc["Event label, with follow-up"]["mean"]
        - forms.loc["Event label, without it"]["mean"]
    )
    assert gain.min() > 5 * (forms["sd"] / forms["splits"] ** 0.5).max()
    claims = tables["claims_leakage"].set_index("id")
    for id in ["H8.auc", "H8.accuracy", "H8.mcc"]:
        ours, published = (float(claims.loc[id, c].split("–")[0]) for c in ["ours", "published"])
        assert claims.loc[id, "verdict"] == "differs" and ours < published


@pytest.mark.full_book
def test_what_it_says_of_the_readings():
    curves = built()["leakage_readings"]
    reached = curves[curves["reached"]].set_index("id")
    count = curves.groupby("reading")["reached"].transform("sum")
    best = curves[count == count.max()]
    assert reached.index.nunique() == 10 > count.max()
    assert set(best["Predictors"]) == {"six"}
    assert set(best["Logistic"]) <= {"almost no penalty", "R's glm"}
    moves = {c: np.ptp(count.groupby(curves[c]).mean()) for c in curves.columns[1:8]}
    assert set(sorted(moves, key=moves.get)[-2:]) == {"Predictors", "Logistic"}

    assert set(reached.loc[["H8.auc", "H8.accuracy", "H8.mcc"], "Predictors"]) == {"six"}
    assert "default" not in set(reached.loc["H8.auc", "XGBoost"])
    assert set(reached.loc["H8.auc", "ROC-AUC"]) == {"probabilities"}
    from_probabilities = reached[reached["ROC-AUC"] == "probabilities"]
    assert set(from_probabilities.loc["H9.auc", "Logistic"]) == {"R's glm"}
    for id in ["H9.accuracy", "H9.mcc"]:
        ways = set(reached.loc[id, ["Predictors", "Logistic"]].itertuples(index=False))
        assert ways == {
            ("six", "almost no penalty"),
            ("six", "R's glm"),
            ("eleven", "default, raw"),
            ("eleven", "liblinear, raw"),
        }
    assert set(reached.loc["H10.auc", "ROC-AUC"]) == {"labels"}
    assert set(reached.loc["H10.pr_auc", "PR-AUC"]) == {"trapezoid"}


@pytest.mark.full_book
def test_what_it_says_of_rs_glm():
    fits = built()["leakage_logistic"].set_index("option")
    in_r, ours = fits.loc["R's glm"], fits.loc["almost no penalty"]
    assert in_r["roc_auc"] < ours["roc_auc"] - 0.01
    assert in_r["accuracy"] == pytest.approx(ours["accuracy"], abs=0.005)
    assert in_r["tied"] > 0.5 > ours["tied"]
