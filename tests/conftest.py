import os

import matplotlib
import numpy as np
import pandas as pd
import pytest
from reference import cohorts

import survbook as sb
from survbook.builder import startup
from survbook.core.outcomes import outcome

startup.shorten()


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Keeps the notebooks that the tests run out of the user's own cache."""
    os.environ.setdefault("MPLCONFIGDIR", matplotlib.get_cachedir())  # slow to fill again
    os.environ["XDG_CACHE_HOME"] = str(folder := tmp_path_factory.mktemp("cache"))
    return folder


@pytest.fixture(scope="session")
def heart():
    return sb.load_cohort("heart_failure")


@pytest.fixture(scope="session", params=cohorts.STUDIES)
def study(request):
    """A cohort beside the values that R computed from it."""
    return cohorts.load(request.param)


@pytest.fixture(scope="session")
def simulated():
    """300 simulated patients, whose hazard rises with age and with stage III."""
    random = np.random.default_rng(1)
    X = pd.DataFrame(
        {
            "age": random.normal(60, 10, 300),
            "year": random.integers(1995, 2015, 300),
            "stage": random.choice(["I", "II", "III"], 300),
        }
    )
    event_time = random.exponential(10 / np.exp((X["age"] - 60) / 10 + (X["stage"] == "III")))
    censoring = random.uniform(0, 25, 300)
    return X, outcome(event_time <= censoring, np.minimum(event_time, censoring))
