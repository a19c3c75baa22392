"""Our models among the learners of Burk et al. (arXiv:2406.04098), on their data sets and folds.

pip install rdata
python benchmarks/burk.py REPOSITORY [--out src/survbook/report/burk.csv]

REPOSITORY is a clone of slds-lmu/paper_2023_survival_benchmark at commit 68e5563. Our models have
their default settings. Each score is compared with the learners that were tuned for it.
"""

import argparse
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import rdata
from lifelines import KaplanMeierFitter
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline

import survbook as sb

MODELS = {
    "Cox": sb.Cox(),
    "GAM": sb.PersonPeriodGAM(),
    "Boosted hazard": sb.BoostedHazard(),
    "CASE (published)": sb.CASE(as_published=True),
    "CASE (corrected)": sb.CASE(),
    "Ensemble": sb.Ensemble(),
}
SIGNS = {"isbs": 1, "harrell_c": -1}  # so that the lowest score is the best
# Ensemble's settings were developed on these. The other 17 played no part in the choice.
DEVELOPMENT = {
    *("aids.id", "bladder0", "cat_adoption", "check_times", "colrec", "dataFTR", "e1684", "gbsg"),
    *("hdfail", "liver", "metabric", "nafld1", "ova", "std", "tumor", "veteran", "wbc1"),
}
# These come from the same study as a cohort of chapter 10, which also shaped those settings.
IN_CHAPTER_10 = {
    *("cost", "dataFTR", "dataSTR", "flchain", "gbsg", "hdfail", "nwtco", "support", "uis"),
    *("veteran", "whas"),
}
# These predictors were recorded after baseline. Every learner gets them, ours too.
LEAKS = {
    "gbsg": "x0, which is hormonal treatment",
    "grace": "los, revasc and revascdays",
    "hdfail": "temp, rsc, rer and psc",
    "wa_churn": "total_charges",
    "whas": "lenstay, sho and chf",
}
# Their learners get a category's rare levels merged, and ours get the data as they are.
MERGED_LEVELS = {"aids2", "bladder0", "cat_adoption", "hdfail", "lung", "tumor"}


class MergeRareLevels(TransformerMixin, BaseEstimator):
    """Their preparation: a level under 5% joins the rarest kept one, but five are always kept."""

    def fit(self, X, y=None):
        self.kept_ = {}
        for name, values in X.select_dtypes("category").items():
            shares = values.value_counts(normalize=True, sort=False)
            shares = shares.sort_values(ascending=False, kind="stable")
            self.kept_[name] = list(shares.index[: max(5, np.sum(shares >= 0.05))])
        return self

    def transform(self, X):
        return X.assign(
            **{
                name: X[name].where(X[name].isin(kept), kept[-1])
                for name, kept in self.kept_.items()
            }
        )


def read_rds(path):
    with warnings.catch_warnings(action="ignore"):  # about R's classes, such as data.table
        return rdata.read_rds(path).rename(columns=str).reset_index(drop=True)


def data_set(repository, name):
    """The predictors, the outcome and their folds."""
    X = read_rds(repository / "datasets" / f"{name}.rds")
    y = sb.outcome(X.pop("status").to_numpy(float) == 1, X.pop("time").to_numpy(float))
    rows = pd.read_csv(repository / "resamplings" / "repeated_cv" / f"{name}.csv")
    splits = [
        tuple(fold.loc[fold["set"] == part, "row_id"].to_numpy() - 1 for part in ("train", "test"))
        for _, fold in rows.groupby("iteration")
    ]
    return X, y, splits


def their_times(test):
    """The fold's distinct times, up to the first at which over 80% of it has left."""
    times = np.unique(test["time"])
    left = np.searchsorted(np.sort(test["time"]), times) / len(test)
    return times[: np.sum(left <= 0.8) + 1]


def isbs(survival, train, test):
    """Their integrated Brier score: Graf's, with the training fold's curve of censoring."""
    times, time = their_times(test), test["time"][:, None]
    censoring = KaplanMeierFitter().fit(train["time"], ~train["event"])
    at_time, at_exit = (
        censoring.survival_function_at_times(each).to_numpy().clip(0.001)
        for each in (times, test["time"])
    )
    weight = np.where(time > times, 1 / at_time, (test["event"] / at_exit)[:, None])
    brier = np.mean(weight * ((time > times) - survival) ** 2, axis=0)
    return np.trapezoid(brier, times) / np.ptp(times)


def predictions(model, X, y):
    # Their concordance does not compare an event with a censoring at the same time.
    untied = sb.outcome(y["event"], 2 * rankdata(y["time"], "dense") + y["event"])
    return {
        "survival": model.predict_survival(X, their_times(y), extend=True),
        "harrell_c": sb.metrics.concordance(untied, model.predict(X)),
    }


def our_scores(repository, name, models):
    """A row for each model and fold."""
    X, y, splits = data_set(repository, name)
    folds = sb.score_splits(models, X, y, splits, scorer=predictions, timed=True)
    folds["isbs"] = [
        isbs(survival, *(y[part] for part in splits[number]))
        for survival, number in zip(folds.pop("survival"), folds["split"], strict=True)
    ]
    return folds.assign(data=name)


def their_scores(repository):
    table = read_rds(repository / "results" / "production" / "scores.rds")
    names = {"task_id": "data", "learner_id": "model"}
    table = table.rename(columns=names).assign(split=table["iteration"].astype(int) - 1)
    for measure in SIGNS:
        table[measure] = table[measure].where(table["tune_measure"].str.contains(measure))
    table = table.astype({"data": str, "model": str})
    table["model"] = table["model"].replace("GAM", "Cox GAM")
    assert not table["model"].isin(MODELS).any(), "Their learners need other names than ours."
    return table


def reproduce(repository, theirs):
    """Print how far our Kaplan-Meier and Cox scores lie from theirs, fold by fold."""
    models = {"KM": sb.KaplanMeier(), "CPH": make_pipeline(MergeRareLevels(), sb.Cox())}
    ours = pd.concat(our_scores(repository, name, models) for name in theirs["data"].unique())
    keys = ["model", "data", "split"]
    gaps = (ours.set_index(keys)[list(SIGNS)] - theirs.set_index(keys).loc[list(models)])[[*SIGNS]]
    largest = gaps.abs().groupby(["model", "data"]).max()
    print("The largest gap on any fold, as the median and the maximum over the data sets:")
    print(largest.groupby("model").agg(["median", "max"]).to_string(), end="\n\n")
    apart = gaps.abs() > 1e-4
    print("The folds with a gap over 0.0001:")
    print(apart[apart.any(axis=1)].groupby(["model", "data"]).sum().join(largest, rsuffix="_gap"))


def mean_ranks(scores):
    """From data sets by learners. The 95% intervals come from resampling the data sets."""
    ranks = scores.rank(axis=1)
    draws = np.random.default_rng(0).integers(len(ranks), size=(10_000, len(ranks)))
    resampled = ranks.to_numpy()[draws].mean(axis=1)
    behind = resampled - resampled[:, [ranks.columns.get_loc("Ensemble")]]
    table = ranks.mean().to_frame("mean_rank")
    table["lower"], table["upper"] = np.quantile(resampled, [0.025, 0.975], axis=0)
    table["behind_lower"], table["behind_upper"] = np.quantile(behind, [0.025, 0.975], axis=0)
    # Our models would push each other down, so each is also ranked with their learners alone.
    theirs = [name for name in scores if name not in MODELS]
    table["rank_alone"] = pd.Series(
        {name: scores[[*theirs, name]].rank(axis=1)[name].mean() for name in MODELS}
    )
    return table.sort_values("mean_rank")


def summary(folds):
    means = folds.groupby(["data", "model"])[list(SIGNS)].mean() * pd.Series(SIGNS)
    every = set(folds["data"])
    subsets = {
        "all": every,
        "held out": every - DEVELOPMENT,
        "untouched": every - DEVELOPMENT - IN_CHAPTER_10 - LEAKS.keys(),
        "clean": every - LEAKS.keys() - MERGED_LEVELS,
    }
    seconds = folds.groupby("model")["seconds"].sum(min_count=1).round()
    tables = {
        (measure, subset, len(names)): mean_ranks(
            means[measure].unstack().loc[sorted(names)].dropna(axis=1, how="all")
        )
        for measure in SIGNS
        for subset, names in subsets.items()
    }
    table = pd.concat(tables, names=["measure", "subset", "data_sets"]).reset_index()
    table["seconds"] = table["model"].map(seconds).where(table["subset"] == "all")
    return table.assign(ours=table["model"].isin(MODELS)).round(2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("repository", type=Path)
    parser.add_argument("--out", type=Path, help="write the table of mean ranks to this file")
    parser.add_argument("--folds", type=Path, help="write our scores on each fold to this one")
    options = parser.parse_args()

    theirs = their_scores(options.repository)
    reproduce(options.repository, theirs)
    ours = pd.concat(
        our_scores(options.repository, each, MODELS) for each in theirs["data"].unique()
    )
    table = summary(pd.concat([ours, theirs]))
    print(table.query("ours or mean_rank < 9").to_string(index=False))
    if options.folds:
        ours.to_csv(options.folds, index=False)
    if options.out:
        command = "python benchmarks/burk.py REPOSITORY --out FILE"
        made = f"# Made by survbook {version('survbook')} with: {command}\n"
        options.out.write_text(made + table.to_csv(index=False), "utf-8")
