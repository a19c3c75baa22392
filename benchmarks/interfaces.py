"""Each kind of outcome, validation and formulas, through Python, a chapter and the report.

python benchmarks/interfaces.py [PATIENTS...]

The cohorts are simulated. Python reads the file and does a chapter's central work. papermill runs
that whole chapter alone, and `survbook build` audits the file and writes its report.
Each time is that of a new process, from its imports to its last output.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from matplotlib import get_cachedir

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
PREDICTORS, HORIZON = 10, 5
FORMULA = ". - x0 + cr(x0) + x1:x2"
FIT = "import survbook as sb; c = sb.load_cohort('study.yml'); cox = sb.Cox().fit(c.X, c.y); "
# Each feature's chapter, the parameter that takes its cohort, the keys of its study file, and
# its central work.
FEATURES = {
    "competing risks": (
        "11_competing_risks",
        "cohort",
        {"event_value": 1, "competing_value": 2, "censored_value": 0},
        f"cox.predict_states(c.X, [{HORIZON}])",
    ),
    "delayed entry": (
        "12_changing_predictors",
        "entry_cohort",
        {"entry": "entry"},
        f"cox.predict_survival(c.X, [{HORIZON}], given=c.y['entry'])",
    ),
    "start-stop rows": (
        "12_changing_predictors",
        "start_stop_cohort",
        {"entry": "entry", "patient": "id"},
        f"sb.Cox().fit(*sb.landmark_rows(c.X, c.y, [1, 2], {HORIZON}))",
    ),
    "a formula, with missing values": (
        "02_cox",
        "cohort",
        {"formula": FORMULA},
        f"sb.Cox({FORMULA!r}).fit(c.X, c.y).joint_tests()",
    ),
    "validation": (
        "13_validation",
        "cohort",
        {"validation_data": "second.csv"},
        "new = sb.read_cohort('second.csv', time='time', event='event'); "
        f"sb.validate(cox, new.X, new.y, {HORIZON}); sb.optimism(sb.Cox(), c.X, c.y, {HORIZON})",
    ),
}


def simulated(feature, patients, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(patients, PREDICTORS)).round(3)).add_prefix("x")
    event = random.exponential(10 / np.exp(X @ np.linspace(0.5, 0, PREDICTORS)))
    lost = random.uniform(0, 14, patients)
    other = random.exponential(15, patients) if feature == "competing risks" else lost + 1
    ends = np.column_stack([lost, event, other])
    table = X.assign(time=ends.min(axis=1).round(3) + 0.001, event=ends.argmin(axis=1))
    change = (table["time"] * random.uniform(0, 0.9, patients)).round(4)
    if "missing" in feature:
        return table.assign(x1=table["x1"].mask(random.random(patients) < 0.2))
    if feature == "delayed entry":
        return table.assign(entry=random.uniform(0, 1, patients).round(3)).query("entry < time")
    if feature == "start-stop rows":
        first = table.assign(id=table.index, entry=0.0, time=change, event=0)[change > 0]
        second = table.assign(id=table.index, entry=change, x9=random.normal(size=patients))
        return pd.concat([first, second]).round(4)
    return table


def seconds(folder, *arguments):
    started = time.perf_counter()
    environment = os.environ | {"XDG_CACHE_HOME": folder, "MPLCONFIGDIR": get_cachedir()}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return time.perf_counter() - started


if __name__ == "__main__":
    for patients in map(int, sys.argv[1:] or [500, 50_000]):
        for feature, (chapter, parameter, keys, work) in FEATURES.items():
            with tempfile.TemporaryDirectory() as folder:
                for seed, name in enumerate(["first.csv", "second.csv"]):
                    simulated(feature, patients, seed).to_csv(Path(folder, name), index=False)
                study = {"format": 3, "data": "first.csv", "time": "time", "event": "event"}
                study |= keys | {"horizon": HORIZON, "public": True}
                Path(folder, "study.yml").write_text(yaml.safe_dump(study), "utf-8")
                notebook = [NOTEBOOKS / f"{chapter}.ipynb", "run.ipynb"]
                # Chapter 12's horizon belongs to its cohort with delayed entry.
                ahead = "window" if parameter == "start_stop_cohort" else "horizon"
                notebook += ["-p", parameter, "study.yml", "-p", ahead, str(HORIZON)]
                build = ["build", "--config", "study.yml"]
                print(
                    f"{feature}, {patients:,} patients:",
                    f"Python {seconds(folder, '-c', FIT + work):.1f} s,",
                    f"notebook {seconds(folder, '-m', 'papermill', *notebook):.1f} s,",
                    f"report {seconds(folder, '-m', 'survbook', *build):.1f} s",
                    flush=True,
                )
