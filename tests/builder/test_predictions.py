"""`survbook predict`, on simulated patients."""

import errno
import io
import os

import numpy as np
import pandas as pd
import pytest
from lifelines import AalenJohansenFitter, CoxPHFitter

from survbook.builder import predictions
from survbook.cli import main
from survbook.report.study.context import MODELS

NEW = "patient_id,age,arm\n007,50,a\n=1+1,70,b\nNA,60,a\n"


@pytest.fixture
def patients(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.normal(60, 10, 200), "arm": random.choice(["a", "b"], 200)})
    frame["days"] = random.exponential(100 * np.exp((60 - frame["age"]) / 20))
    frame["status"] = random.choice(3, 200, p=[0.2, 0.5, 0.3])
    monkeypatch.chdir(tmp_path)
    frame.to_csv("cohort.csv", index=False)
    (tmp_path / "new.csv").write_text(NEW)
    study = "data: cohort.csv\ntime: days\nevent: status\nevent_value: 1\nhorizon: 50\n"
    (tmp_path / "study.yml").write_text(study)
    (tmp_path / "competing.yml").write_text(study + "competing_value: 2\ncensored_value: 0\n")
    return frame


def predict(capsys, options=""):
    assert main(["predict", "new.csv", "--config", "study.yml", *options.split()]) == 0
    said = capsys.readouterr()
    return pd.read_csv(io.StringIO(said.out), converters={0: str}), said.err


def test_cox_agrees_with_lifelines_and_identifiers_stay_text(patients, capsys, monkeypatch):
    monkeypatch.setattr(predictions, "ROWS_PER_BATCH", 2)
    table, _ = predict(capsys, "--at 30 --at 90.5")
    assert list(table) == ["patient_id", "risk_30", "risk_90.5"]
    assert table["patient_id"].tolist() == ["007", "'=1+1", "NA"]
    peer = CoxPHFitter().fit(
        patients.assign(status=patients["status"] == 1), "days", "status", formula="age + arm"
    )
    curves = peer.predict_survival_function(pd.read_csv("new.csv"))
    expected = [1 - curves.loc[:time].iloc[-1] for time in (30, 90.5)]
    assert table.iloc[:, 1:].to_numpy() == pytest.approx(np.transpose(expected), abs=1e-4)


def test_the_studys_formula_and_model_are_used_unless_overridden(patients, capsys, tmp_path):
    (tmp_path / "new.csv").write_text("age\n45\n70\n")  # the formula needs no other column
    with open("study.yml", "a") as study:
        study.write("format: 1\nformula: log(age)\nmodel: kaplan_meier\n")
    assert predict(capsys)[0]["risk_50"].nunique() == 1
    peer = CoxPHFitter().fit(
        patients.assign(status=patients["status"] == 1), "days", "status", formula="log(age)"
    )
    expected = 1 - peer.predict_survival_function(pd.read_csv("new.csv")).loc[:50].iloc[-1]
    risks = predict(capsys, "--model cox")[0]["risk_50"]
    assert risks.tolist() == pytest.approx(expected.tolist(), abs=1e-4)


def test_with_competing_events_the_risk_is_the_cumulative_incidence(patients, capsys):
    patients[patients["status"] > 0].to_csv("cohort.csv", index=False)
    table, _ = predict(capsys, "--config competing.yml --model Kaplan-Meier")
    # Without censoring, it is the share of patients who had the event by then.
    had_it = patients.query("status > 0").eval("status == 1 and days <= 50")
    assert table["risk_50"].tolist() == pytest.approx([had_it.mean()] * 3)


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_every_models_mean_risk_is_near_the_observed_incidence(patients, capsys, model):
    patients.to_csv("new.csv", index=False)
    table, _ = predict(capsys, f"--config competing.yml --model {model}")
    observed = AalenJohansenFitter().fit(patients["days"], patients["status"], 1).predict(50)
    assert table["risk_50"].mean() == pytest.approx(observed, abs=0.03)


def test_odd_rows_are_scored_and_reported(patients, capsys, tmp_path):
    (tmp_path / "new.csv").write_text("age,arm\n50,a\n60,c\n400,a\n,b\n")
    table, notes = predict(capsys)
    assert table["row"].tolist() == list("2345") and table["risk_50"].notna().all()
    assert all(each in notes for each in ("row 3: 'c'", "row 4: '400'", "See row 5."))


def test_advice_about_the_new_file_can_be_followed(patients, capsys, tmp_path):
    (tmp_path / "new.csv").write_text("age,arm\n50,a\nnot asked,b\n60,a\n")
    assert main(["predict", "new.csv", "--config", "study.yml"]) == 2
    assert "set `missing` in study.yml" in capsys.readouterr().err
    with open("study.yml", "a") as study:
        study.write("missing: [not asked]")
    assert len(predict(capsys)[0]) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *((f"--out {each}", "overwrite") for each in ("new.csv", "study.yml", "link.csv")),
        ("--out nowhere/risks.csv", "a folder that exists"),
        ("--out risks.xlsx", "ends in .csv"),
        ("--model coxx", "Did you mean 'cox'"),
        ("--at 1e6", "covers the times from 0 to"),
        ("--at -1", "zero or more"),
    ],
)
def test_bad_options_exit_2_and_change_no_file(patients, capsys, tmp_path, options, cause):
    (tmp_path / "link.csv").hardlink_to("cohort.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["predict", "new.csv", "--config", "study.yml", *options.split()]) == 2
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.fixture
def on_the_age_scale(patients, tmp_path):
    """A constant hazard of 0.03 a year, and entry between the ages of 50 and 85."""
    random = np.random.default_rng(0)
    entry, wait = random.uniform(50, 85, 5000), random.exponential(1 / 0.03, 5000)
    frame = {"age": entry, "last": entry + wait.clip(0.01, 12), "died": (wait < 12) * 1}
    pd.DataFrame(frame).assign(arm=random.choice(["a", "b"], 5000)).to_csv("ages.csv", index=False)
    (tmp_path / "study.yml").write_text("data: ages.csv\ntime: last\nevent: died\nentry: age\n")


def test_a_risk_starts_at_the_patient_s_own_entry(on_the_age_scale, capsys, tmp_path):
    (tmp_path / "new.csv").write_text("age,arm\n52,a\n77,a\n90,a\n30,a\n,a\n")
    table, notes = predict(capsys, "--at 78 --at 5")
    assert table["risk_78"][:2].tolist() == pytest.approx(1 - np.exp([-0.78, -0.03]), rel=0.25)
    assert table["risk_78"][2:].isna().all() and table["risk_5"].isna().all()
    assert all(each in notes for each in ("own entry", "not after", "too few", "entry is missing"))
    (tmp_path / "new.csv").write_text("arm\na\n")
    assert main(["predict", "new.csv", "--config", "study.yml"]) == 2
    assert "Add the column 'age'" in capsys.readouterr().err


def test_a_full_disk_leaves_the_earlier_file(patients, capsys, tmp_path, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "risks.csv").write_text("earlier")
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(os, "utime", fill_the_disk)  # a step in writing the draft
    assert main(["predict", "new.csv", "--config", "study.yml", "--out", "risks.csv"]) == 1
    assert (tmp_path / "risks.csv").read_text() == "earlier" and set(tmp_path.iterdir()) == before
