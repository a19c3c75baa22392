"""The log-rank test: how strongly a column predicts the event, and how strongly censoring."""

from typing import NamedTuple

import numpy as np
from scipy.stats import norm, rankdata

from survbook.core.outcomes import field, patient_codes, uses
from survbook.core.risk_sets import censored, entry_times

# Tests use all the exits of one kind, the first 30%, the first 15% and the later half.
PERIODS = np.array([(0, 1), (0, 0.3), (0, 0.15), (0.5, 1)])
LATE = 3  # the position of the later half
UNLIKELY, BEYOND_DOUBT = 3, 5  # z-scores


class Effect(NamedTuple):
    """Log-rank tests against one kind of exit, with an element for each of the `PERIODS`."""

    z: np.ndarray
    size: np.ndarray  # how far those who leave are from those at risk, in standard deviations
    ratio: np.ndarray  # Mantel and Haenszel's hazard ratio, which only a group has


class Correlation(NamedTuple):
    """The size of a rank correlation."""

    size: float
    share: float  # of the largest size that the ties allow
    z: float


class LogRankTests:
    """Tests of any column against one outcome, whose risk sets are found once, at this `level`.

    A competing event ends a row's time at risk, and counts as neither of the two kinds of exit.
    """

    def __init__(self, y: np.ndarray, level: float) -> None:
        self.event, self.censored = y["event"], censored(y)
        self.entry, self.time = field(y, "entry"), y["time"]
        self.length = self.time - self.entry  # how long each row was watched
        # Separate follow-ups of one patient may repeat the same evidence, which inflates a z-score.
        sizes = np.bincount(patient_codes(y))
        inflation = 1 if uses(y, "start-stop") else np.sqrt(sizes @ sizes / len(y))
        self.critical_z = inflation * norm.isf(level / 2)  # beyond it, chance is no explanation
        self.level = 2 * norm.sf(self.critical_z)
        self.unlikely_z, self.undoubted_z = inflation * UNLIKELY, inflation * BEYOND_DOUBT
        # Rows leave in steps. At one time, the events leave first and the censored last.
        order = 3 * rankdata(self.time, "dense") + ~self.event + self.censored
        _, first, self.step = np.unique(order, return_index=True, return_inverse=True)
        self.late = np.flatnonzero(entry_times(y) >= self.time[first[0]])
        self.last_missed = np.searchsorted(self.time[first], self.entry[self.late], "right") - 1
        self.leaving = np.bincount(self.step)
        self.at_risk = self._sum_at_risk(np.ones(len(y)))
        self.staying = self.at_risk - self.leaving
        exits = np.array([np.bincount(self.step, each) for each in (self.event, self.censored)])
        # A step in which everyone leaves has nobody to compare with.
        exits = exits[:, None] * (self.staying > 0)
        share_before = (exits.cumsum(-1) - exits) / exits.sum(-1, keepdims=True).clip(1)
        self.periods = 1.0 * (exits > 0) * (PERIODS[:, :1] <= share_before)
        self.periods *= share_before < PERIODS[:, 1:]

    def effects(self, x: np.ndarray) -> tuple[Effect, Effect]:
        """The effects on the event and on censoring."""
        gaps = np.isnan(x)
        x = np.where(gaps, x[~gaps].mean(), x)
        total = self._sum_at_risk(x)
        # A group's excess of exits has two parts: it left and others stayed, or the reverse.
        left = np.bincount(self.step, x)
        sooner = left * (self.staying - (total - left))
        later = (self.leaving - left) * (total - left)
        spread = self._sum_at_risk(x * x) - total**2 / self.at_risk
        variance = spread * self.leaving * self.staying / (self.at_risk - 1).clip(1)
        sooner, later, variance = (
            self.periods @ (each / self.at_risk) for each in (sooner, later, variance)
        )
        z = (sooner - later) / np.sqrt(variance.clip(1e-6))
        size = np.abs(z) / np.sqrt((self.periods @ self.leaving).clip(1))
        ratio = (sooner + 0.5) / (later + 0.5)  # the halves keep it finite
        return Effect(z[0], size[0], ratio[0]), Effect(z[1], size[1], ratio[1])

    def expected(self, exits: np.ndarray) -> np.ndarray:
        """How many of these exits each row's time at risk should bring, if all rows were alike."""
        hazard = np.cumsum(np.bincount(self.step, exits) / self.at_risk)
        expected = hazard[self.step]
        expected[self.late] -= hazard[self.last_missed]
        return expected

    def _sum_at_risk(self, x: np.ndarray) -> np.ndarray:
        """At each step, the sum over the rows that have entered and have not yet left."""
        waiting = np.bincount(self.last_missed, x[self.late], len(self.leaving))
        return np.cumsum((np.bincount(self.step, x) - waiting)[::-1])[::-1]


def correlation(a: np.ndarray, b: np.ndarray) -> Correlation:
    rows = ~np.isnan(a)
    a, b = a[rows], b[rows]
    if len(a) < 3 or (a == a[0]).all() or (b == b[0]).all():
        return Correlation(0, 0, 0)
    a, b = _standard_ranks(a), _standard_ranks(b)
    found = a @ b
    possible = np.sort(-a if found < 0 else a) @ np.sort(b)
    return Correlation(abs(found), abs(found) / possible, abs(found) * np.sqrt(len(a) - 1))


def _standard_ranks(x: np.ndarray) -> np.ndarray:
    """Ranks with a mean of 0 and a length of 1, so that a dot product is their correlation."""
    ranks = x if x.dtype == bool else rankdata(x)  # two values are in order as they are
    centred = ranks - ranks.mean()
    return centred / np.linalg.norm(centred)
