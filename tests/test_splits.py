import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import survbook as sb


def test_folds_test_each_patient_once_and_share_out_the_events(heart):
    folds = sb.splits.repeated_folds(heart.y, 5, repeats=2)
    for repeat in (folds[:5], folds[5:]):
        assert sorted(np.concatenate([test for _, test in repeat])) == list(range(299))
    assert {heart.y["event"][test].sum() for _, test in folds} == {19, 20}
    # The file is sorted by follow-up, so folds in its order would differ by months.
    assert np.ptp([heart.y["time"][test].mean() for _, test in folds]) < 40


def test_holdouts_are_stratified_and_seeded(heart):
    first, again, other = (sb.splits.holdouts(heart.y, 3, seed=seed) for seed in (0, 0, 1))
    assert {(len(test), heart.y["event"][test].sum()) for _, test in first} == {(90, 29)}
    assert np.array_equal(first[2][1], again[2][1])
    assert not np.array_equal(first[2][1], other[2][1])


def test_tsk_folds_share_out_every_period_even_thin_ones(heart):
    splitter = sb.TSKFold(10, period=10, n_periods=28, n_repeats=2)
    rows, splits = sb.case_rows(heart.y, 10, 28), list(splitter.split(heart.X, heart.y))
    assert sorted(np.concatenate([test for _, test in splits[10:]])) == list(range(299))
    assert not np.array_equal(splits[0][1], splits[10][1])
    counts = [
        rows[rows["patient"].isin(test)].value_counts(["period", "survived"]) for _, test in splits
    ]
    counts = pd.concat(counts, axis=1).fillna(0)
    assert (counts.max(axis=1) - counts.min(axis=1)).max() <= 2
    assert len(cross_val_score(sb.Cox(), heart.X, heart.y, cv=splitter)) == 20


def test_tsk_folds_of_rows_keep_a_patient_whole(heart):
    rows = sb.case_rows(heart.y, 30, 8)
    splits = list(sb.TSKFold(5).split(rows, rows["survived"], rows["patient"]))
    assert sum(len(test) for _, test in splits) == len(rows)
    for train, test in splits:
        assert set(rows["patient"][train]).isdisjoint(rows["patient"][test])


@pytest.mark.parametrize("make", [sb.splits.holdouts, sb.splits.repeated_folds])
@pytest.mark.parametrize("repeats", [0, "many"])
def test_repeats_must_be_a_count(heart, make, repeats):
    with pytest.raises(sb.InputError, match="repeats"):
        make(heart.y, repeats=repeats)
