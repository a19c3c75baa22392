"""What missing values do to a useless treatment's hazard ratio, and to the time of a fit.

python benchmarks/missing.py [bias] [time] [--cohorts N]
"""

import argparse
import sys
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import survbook as sb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from models.confounding import STRENGTHS, confounded  # noqa: E402


def bias(cohorts):
    rows = []
    kinds, causes = ["numeric", "binary", "category"], ["nothing", "age", "treatment"]
    for strength, kind, cause, share in product(STRENGTHS, kinds, causes, [0.2, 0.4]):
        for seed in range(cohorts):
            fit = sb.Cox().fit(*confounded(kind, cause, share, seed, strength=strength))
            ratio, lower, upper = fit.summary().loc["treated", ["hazard_ratio", "lower", "upper"]]
            rows.append((strength, kind, cause, share, ratio, lower < 1 < upper))
    table = pd.DataFrame(rows, columns=["strength", "kind", "cause", "share", "ratio", "covered"])
    for values in ("ratio", "covered"):
        means = table.pivot_table(values, ["strength", "kind"], ["cause", "share"], sort=False)
        print(f"{values}\n{means.round(3).to_string()}", flush=True)


def seconds(model, X, y):
    """Processor time, which other work on the machine disturbs least."""
    started = time.process_time()
    model.fit(X, y)
    return time.process_time() - started


def timing():
    random, registry = np.random.default_rng(0), sb.simulate_registry(120_000, seed=3)
    # The simulated registry's predictors are independent, which is the cheapest case to fill in.
    related, shared = registry.X.copy(), random.normal(size=len(registry.X))
    for name in related:
        order = np.argsort(np.argsort(shared + random.normal(size=len(shared))))
        related[name] = related[name].sort_values().array[order]
    wide = pd.DataFrame(random.normal(size=(300, 5000))).add_prefix("gene_")
    tasks = [
        ("registry", registry.X, [sb.Encoder(), sb.Cox(), sb.PersonPeriodGLM()]),
        ("registry, all correlated", related, [sb.Encoder(), sb.Cox(), sb.PersonPeriodGLM()]),
        ("300 by 5,000", wide, [sb.Encoder()]),
        ("300 by 5,000, all correlated", wide.add(shared[:300], axis=0), [sb.Encoder()]),
    ]
    for name, X, models in tasks:
        y, lacking = registry.y[: len(X)], X.mask(random.random(X.shape) < 0.1)
        for model in models:
            none, some = (min(seconds(model, each, y) for _ in range(2)) for each in (X, lacking))
            print(
                f"{name:<30}{type(model).__name__:<17}{none:6.2f} s complete, "
                f"{some:6.2f} s with 10% missing, ratio {some / none:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["bias", "time"])
    parser.add_argument("--cohorts", type=int, default=100)
    options = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if "bias" in options.parts:
            bias(options.cohorts)
        if "time" in options.parts:
            timing()
