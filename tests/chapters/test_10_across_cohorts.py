"""Chapter 10: its stacking by hand, its ranks and verdicts, and what it says of the 22 cohorts."""

import pandas as pd
import pytest
from chapter_cells import built, run

import survbook as sb
from survbook.core.errors import NotApplicable

# Only a large cohort lets `enough_tested` act.
SMALL = {"cohorts": ["dataDIVAT1"], "folds": 2, "enough_tested": 1000, "trees": 5}
CHANGES = {
    "cohorts": ["veteran"],
    "folds": 3,
    "rounds": 2,
    "enough_tested": 6000,
    "trees": 10,
    "seed": 1,
}


@pytest.fixture(scope="module")
def chapter():
    return run("10_across_cohorts", **SMALL)


def test_the_stack_by_hand_is_survbooks(chapter):
    names = chapter.names
    assert names["weights_gap"] < 0.005 and names["curves_gap"] < 0.005
    assert names["slope"] == pytest.approx(names["ensemble"].slope_, abs=0.005)
    assert names["slope"] > 1  # the average is underconfident
    assert names["stacked"][0] < 0.1  # exercise 10.2


def test_mean_ranks_by_hand(chapter):
    results = pd.DataFrame({"cohort": [*"xxxyyy"], "model": [*"ABCABC"], "ibs": [1, 2, 3, 1, 3, 2]})
    assert chapter.names["mean_ranks"](results, "ibs").to_numpy().tolist() == [
        ["A", 1, 1, 1],
        ["B", 2.5, 2, 3],
        ["C", 2.5, 2, 3],
    ]


def test_c4_is_judged_against_the_best_rival(chapter):
    error = chapter.tables["across_scores"].set_index("model")["adjusted_ibs"]
    lead = error[["Cox", "Survival forest", "Kaplan-Meier"]].min() - error["CASE (corrected)"]
    ours = chapter.tables["claims_large_cohorts"].set_index("id")["ours"]
    assert ours["C4.corrected.direction.dataDIVAT1"].startswith(f"adjusted IBS {lead:+.4f}")


@pytest.mark.slow
def test_small_cohorts_get_their_caveats_and_no_verdict():
    cohorts = ["whas500", "breast"]
    tables = run("10_across_cohorts", **SMALL | {"cohorts": cohorts}).tables
    caveats = " ".join(tables["across_caveats"]["caveats"])
    assert "died in hospital" in caveats and "has not been checked" in caveats
    assert tables.keys().isdisjoint({"across_large", "across_case_leads", "claims_large_cohorts"})


def test_another_kind_of_outcome_gets_one_message():
    with pytest.raises(NotApplicable, match="chapter 11"):
        run("10_across_cohorts", cohorts=["veteran", "mgus2"])


@pytest.mark.full_book
def test_what_it_says_of_the_models():
    tables = built()
    cohorts = tables["across_cohorts"].set_index("cohort")
    large = cohorts.index[cohorts["patients"] >= 5000]
    assert (len(cohorts), len(large)) == (22, 6)
    wide = tables["across_scores"].pivot(index="cohort", columns="model")
    adjusted, plain, gap = wide["adjusted_ibs"], wide["ibs"], wide["calibration_gap"]

    against_cox = adjusted["CASE (corrected)"] / adjusted["Cox"]
    assert against_cox.drop(large).mean() > 1 > against_cox[large].mean()
    assert gap["CASE (corrected)"].median() < 1.25 * gap["Cox"].median()
    misleading = plain.idxmin(axis=1) == "CASE (published)"
    assert misleading.sum() == 7
    assert (gap["CASE (published)"] > 2 * gap["Cox"])[misleading].all()
    assert "CASE (published)" not in set(adjusted.idxmin(axis=1))

    slopes = tables["across_slopes"].set_index("model").loc["Ensemble"]
    assert slopes.between(0.9, 1.1).all()
    by_cohort = wide["calibration_slope"]["Ensemble"]
    assert by_cohort["veteran"] > 1.15 and (by_cohort > 1.1).sum() >= 3
    halves = tables["across_adjusted_regret"].set_index("model")[["development", "held out"]]
    assert set(halves.idxmin()) == set(tables["across_guide"]["use"]) == {"Ensemble"}
    assert tables["across_large"]["gain_over_reference"].between(0, 5).all()

    wins = plain.lt(plain["Cox"], axis=0).sum()  # exercise 10.1
    assert wins["Ensemble"] >= 20 and wins.median() <= 11
    announced = wide["concordance"].idxmax(axis=1).value_counts()  # exercise 10.3
    assert announced.index[0] == "Ensemble" and len(announced) >= 4


@pytest.mark.full_book
def test_what_it_says_of_case_on_the_large_cohorts():
    leads = built()["across_case_leads"].set_index(["model", "cohort"])
    published, corrected = leads.loc["CASE (published)"], leads.loc["CASE (corrected)"]
    assert (published["ibs"] > 0).all()
    assert (published["concordance"] < 0).all()
    assert 0 < corrected.loc["Dialysis", "adjusted_ibs"] < 0.00005
    assert (corrected["adjusted_ibs"].drop("Dialysis") > 0.00005).all()
    assert corrected.index[corrected["ibs"] < 0].tolist() == ["Dialysis"]


@pytest.mark.full_book
def test_what_it_says_of_the_audit():
    names = built()["across_cohorts"]["cohort"]
    found = [(name, each) for name in names for each in sb.audit(sb.load_cohort(name))]
    assert not any(each.certain for _, each in found)
    assert {(name, each.column) for name, each in found if each.kind == "follow_up"} == {
        ("dataDIVAT2", "ecd"),
        ("support2", "scoma"),
        ("Dialysis", "center"),
        ("hdfail", "brand"),
        ("hdfail", "type"),
    }
    assert [name for name, each in found if each.kind == "repeated_patients"] == ["whas500"]


def test_what_it_says_of_the_benchmark_of_burk_et_al(chapter):
    table = chapter.names["burk"].set_index(["subset", "measure", "model"]).sort_index()
    for measure, learners in {"isbs": 17, "harrell_c": 21}.items():
        every = table.loc["all", measure]
        rank = every["mean_rank"]
        assert (len(every), every["ours"].sum()) == (learners + 6, 6)
        assert rank.mean() == pytest.approx((len(every) + 1) / 2, abs=0.01)
        assert list(rank.nsmallest(2).index) == ["Ensemble", "Boosted hazard"]
        assert (every["behind_lower"].drop("Ensemble") > 0).all()
        assert rank["CASE (corrected)"] == pytest.approx(rank["CPH"], abs=0.5)
        assert rank["CASE (published)"] > rank["CPH"] + 4
        for subset in ("held out", "clean"):
            assert table.loc[subset, measure]["mean_rank"].idxmin() == "Ensemble"
    untouched = table.loc["untouched"]
    assert set(untouched["data_sets"]) == {8}
    assert untouched.loc["isbs", "mean_rank"].idxmin() == "Ensemble"
    by_concordance = untouched.loc["harrell_c", "mean_rank"]
    assert list(by_concordance.nsmallest(3).index) == ["CPH", "AFT", "Ensemble"]
    assert (untouched.xs("CPH", level="model")["behind_lower"] < 0).all()
