"""Each rule on both sides of its bar. The bars are typed here from the scorecard's notes."""

import numpy as np
import pandas as pd
import pytest

from survbook.core.errors import InputError
from survbook.report.claims import read_claims
from survbook.report.verdicts import judge, tally

ORDER = {"CASE (published)": 0.1, "Cox": 0.2, "Survival forest": 0.3, "Kaplan-Meier": 0.4}
LEADS = dict.fromkeys(["concordance", "t_auc", "ibs", "mausc"], 0.001)
RAISED = {
    **dict.fromkeys(["auc_before", "f1_before", "mcc_before"], 0.5),
    **dict.fromkeys(["auc_after", "f1_after", "mcc_after"], 0.51),
}
TIMES = {"regression": 0.5, "threshold": 0.49, "gradient": 0.49}
FALLS = {"before": 0.2, "after": 0.1, "smallest_fall": 0.001}
VARIES = {"points_moved": 5.1, "spread_kept": 0.11}
LOWER = {"short": -0.01, "long": -0.01}
# Figures that only a note shows.
CONTEXT = {"at_horizons": 0.7, "constant": 0.9}

# A claim, a value that just meets it, and the values (or changes to it) that just miss.
CASES = [
    ("H1.patients", 299, [298, 300]),
    ("H2.percent", 32.1149, [32.1151, 32.1049]),
    ("H3.creatinine_median", 1.1, [1.11]),
    ("H8.auc", [0.71, 0.77], [[0.709, 0.75], [0.73, 0.771], [0.751, 0.76], [0.72, 0.729]]),
    ("H8.auc", [0.75, 0.75], [[0.751, 0.751]]),
    ("H10.accuracy", [0.98, 1.0], [[0.979, 0.99], 1.001]),
    ("C1.before", 4.16, [4.17, 3.15]),
    ("H8.best", {"XGBoost": 0.7, "Random forest": 0.71}, [{"XGBoost": 0.72}, {"XGBoost": 0.71}]),
    ("C4.order", ORDER, [{"Cox": 0.31}, {"Cox": 0.09}, {"Cox": 0.1}, {"Mine": 0.15}]),
    ("C4.mausc_order", ORDER | {"Cox": 0.5}, [{"Cox": 0.39}, {"Survival forest": 0.41}]),
    ("H6.effects", 0.499, [0.5]),
    ("H6.discrimination", {"glm": 0.709, "cox": 0.7}, [{"glm": 0.711}, {"glm": 0.689}]),
    ("H7.concordance", 0.0099, [0.01]),
    ("H7.auc", 0.0099, [0.01]),
    ("H7.brier", 0.0049, [0.005]),
    ("H7.aic", 1.99, [2]),
    ("H7.aic", -30, []),
    ("H9.brier", FALLS, [{"smallest_fall": 0}]),
    ("C1.direction.a.b", {"before": 0.3, "after": 0.69}, [{"after": 0.71}, {"after": 0.29}]),
    ("C2.direction.pbc", RAISED, [{f"{name}_after": 0.5} for name in ("auc", "f1", "mcc")]),
    ("C3.direction.pbc", {"before": 0.1, "after": 0.099}, [{"after": 0.1}]),
    ("C4.direction.pbc", LEADS, [{name: 0} for name in LEADS]),
    ("C4.large.direction.rhc", LEADS, [{name: 0} for name in LEADS]),
    ("C4.corrected.direction.rhc", {"adjusted_ibs": 0.001, "ibs": -1}, [{"adjusted_ibs": 0}]),
    (
        "C7.simulated.direction.pbc",
        VARIES | {"points_moved_bar": 5, "spread_kept_bar": 0.1},
        [{"points_moved_bar": 5.1}, {"spread_kept_bar": 0.11}],
    ),
    ("C5.direction.pbc", TIMES, [{"threshold": 0.5}, {"gradient": 0.5}]),
    *((id, LOWER, [{"short": 0}, {"long": 0}]) for id in ("C6", "C6.direction.pbc")),
    *((id, VARIES, [{"points_moved": 5}, {"spread_kept": 0.1}]) for id in ("C7", "C7.direction.x")),
]
EACH_CASE = pytest.mark.parametrize(("id", "meets", "misses"), CASES)


def row(id, value, repeats=100):
    value = CONTEXT | value if id.startswith(("C2.d", "C5.d")) else value
    return judge({id: value}, repeats).iloc[0]


@EACH_CASE
def test_both_sides_of_the_bar(id, meets, misses):
    def outcome(value):
        judged = row(id, value)
        return judged.note.split(".")[0] if judged.verdict == "not claimed" else judged.verdict

    only_posed = id.startswith("H6")
    assert outcome(meets) == ("Our answer is yes" if only_posed else "reproduced")
    for miss in misses:
        value = meets | miss if isinstance(meets, dict) else miss
        assert outcome(value) == ("Our answer is no" if only_posed else "differs")


@EACH_CASE
@pytest.mark.parametrize("undefined", [np.nan, np.inf, -np.inf, None])
def test_an_undefined_number_anywhere_is_not_testable(id, meets, misses, undefined):
    if isinstance(meets, dict):
        spoiled = [meets | {name: undefined} for name in meets]
    elif isinstance(meets, list):
        spoiled = [[undefined, *meets], [*meets, undefined], []]
    else:
        spoiled = [undefined]
    for value in spoiled:
        for repeats in (1, 100):
            assert row(id, value, repeats)[["ours", "verdict"]].tolist() == ["", "not testable"]


def test_an_undefined_figure_in_a_note_does_not_change_the_verdict():
    judged = row("C2.direction.pbc", RAISED | {"at_horizons": np.nan})
    assert judged.verdict == "reproduced" and judged.note.endswith("AUC is undefined.")


@pytest.mark.parametrize(
    ("id", "value", "needed", "shown"),
    [("H10.mcc", 0.98, 100, "0.980"), ("C3.ece_after", pd.Series([0.1, 0.11]), 5, "0.100–0.110")],
)
def test_too_few_repeats_get_no_verdict(id, value, needed, shown):
    assert row(id, value, needed).verdict == "reproduced"
    assert row(id, value, needed - 1)[["ours", "verdict"]].tolist() == [shown, "not judged"]


def test_a_count_needs_no_repeats():
    assert judge({"H1.men": 194}).to_dict("records") == [
        {
            "id": "H1.men",
            "claim": "Men",
            "published": "194",
            "ours": "194",
            "verdict": "reproduced",
            "note": "To the printed digits.",
        }
    ]


def test_without_the_registry_its_claims_are_not_testable():
    table = judge({"C1.rows": 2568202}, repeats=5, chapter=6)
    assert table["verdict"].tolist() == ["reproduced"] + ["not testable"] * 20
    assert table["note"][1:].str.contains("data-use agreement").all()


@pytest.mark.parametrize(
    ("ours", "options", "cause"),
    [
        ({"H1.patient": 299}, {}, "Did you mean 'H1.patients'"),
        ({"H1.patients": 299}, {"chapter": 1}, "no value for the claim H1.men"),
        ({"H10.mcc": 0.98}, {}, "Pass their number as repeats"),
        ({"H6.discrimination": {"glm": 0.7}}, {"repeats": 100}, "a dict with 'cox'"),
    ],
)
def test_a_chapters_mistake_is_named(ours, options, cause):
    with pytest.raises(InputError, match=cause):
        judge(ours, **options)


def test_every_figure_reproduces_itself_and_every_other_claim_has_a_case_above():
    tried = {"".join(id.partition(".direction")[:2]) for id, _, _ in CASES}
    for id, claim in read_claims().by_id.items():
        if claim["rule"] in ("digits", "within"):
            ends = np.array(claim["published"].split("–"), float)
            assert row(id, ends, repeats=500).verdict == "reproduced"
            assert row(id, 2 * ends, repeats=500).verdict == "differs"
        else:
            assert id in tried


def test_the_tally_keeps_papers_and_kinds_of_claim_apart():
    ours = {
        "H1.men": 194,
        "H10.auc": 0.9,
        "H10.mcc": 0.98,
        "H7.aic": 1,
        "C3.direction.pbc": {"before": 0.1, "after": 0.2},
        "C1.rows": np.nan,
    }
    assert tally(judge(ours, repeats=100)) == (
        "- **The heart-failure paper.** Reproduced: 1 of 1 counts and summaries of the data; "
        "1 of 2 published scores; 1 of 1 claims made in words.\n"
        "- **The CASE paper.** Reproduced: 0 of 1 directions on other cohorts. Not testable: 1."
    )
    assert tally(judge({"H7.aic": 1}, repeats=2)).endswith("** Not judged: 1.")
    assert "no published claim" in tally(judge({}))


@pytest.mark.parametrize(
    ("aic", "counted"),
    [(1, "Reproduced: 1 of 1 claims"), (3, "Reproduced: 0 of 1 claims"), (np.nan, "testable: 1.")],
)
def test_a_claim_in_parts_counts_once_and_a_question_not_at_all(aic, counted):
    ours = {"H6.effects": 0.1, "H7.auc": 0, "H7.aic": aic, "H7.brier": 0}
    said = tally(judge(ours, repeats=100))
    assert counted in said and said.count(":") == 1 and ";" not in said
