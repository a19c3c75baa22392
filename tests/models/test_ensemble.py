import numpy as np
import pytest
from lifelines import LogLogisticAFTFitter
from scipy.special import expit, logit

import survbook as sb
from survbook.core.outcomes import outcome
from survbook.core.risk_sets import event_by
from survbook.core.weights import weights_over
from survbook.models.log_logistic import LogLogistic
from survbook.models.stacking import BrierTarget, stacking_weights

TIMES = np.arange(1.0, 13)


def test_the_weights_minimise_the_brier_score(monkeypatch):
    monkeypatch.setattr("survbook.models.stacking.SHRINKAGE", 0)
    cohort = sb.simulate(3000)
    truth = cohort.true_survival(TIMES)
    curves = np.stack([truth**0.6, truth**2.5, truth[::-1] ** 4], axis=-1)
    target = BrierTarget(~event_by(cohort.y, TIMES), weights_over(cohort.y, TIMES), 1)
    weights = stacking_weights(curves, target)

    def score(weights):
        average = (curves @ weights).clip(0, 1)
        return sum(sb.metrics.brier(cohort.y, average[:, at], t) for at, t in enumerate(TIMES))

    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    others = np.random.default_rng(0).dirichlet(30 * weights + 0.1, 40)
    assert score(weights) <= min(map(score, others))


def test_a_model_that_only_memorises_gets_little_weight():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 3))
    y = outcome(np.ones(500), random.exponential(np.exp(-X[:, 0])))
    members = {"Cox": sb.Cox(), "Memory": sb.SurvivalForest(3, min_samples_leaf=1)}
    assert sb.Ensemble(members).fit(X, y).weights_["Cox"] > 0.85


def test_it_finds_an_interaction_that_cox_cannot():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 3))
    y = outcome(np.ones(3000), random.exponential(np.exp(-X[:, 0] * X[:, 1])))
    ensemble = sb.Ensemble().fit(X[:2000], y[:2000])
    assert ensemble.weights_["Cox"] < 0.1 and ensemble.score(X[2000:], y[2000:]) > 0.63


class Distorted(sb.Cox):
    """Cox's model, with each patient's log-odds of survival moved toward or away from the mean."""

    def __init__(self, factor=1.0):
        self.factor = factor

    def _survival(self, Z, times):
        own, usual = (
            logit(sb.Cox._survival(self, each, times).clip(1e-9, 1 - 1e-9)) for each in (Z, 0 * Z)
        )
        return expit(usual + self.factor * (own - usual))


@pytest.mark.parametrize("factor", [0.6, 1, 1.5])
def test_the_slope_undoes_a_known_distortion(factor):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 1))
    time, leaving = random.exponential(np.exp(-X[:, 0])), random.exponential(3, 4000)
    y = outcome(time < leaving, np.minimum(time, leaving))
    ensemble = sb.Ensemble({"only": Distorted(factor)}).fit(X, y)
    assert ensemble.slope_ * factor == pytest.approx(1, abs=0.15)
    new, times = np.array([[-1.0], [0], [1]]), np.array([0.2, 0.5, 1])
    truth = np.exp(-np.exp(new) * times)
    assert ensemble.predict_survival(new, times) == pytest.approx(truth, abs=0.05)


def test_a_model_that_exploits_the_date_of_entry_is_not_rewarded():
    cohort = sb.simulate(2000, censoring="entry")
    biased = sb.CASE(period=2, n_periods=10, as_published=True, calibration=None)
    X, y, new = cohort.X, cohort.y, sb.simulate(1000, censoring="entry", seed=1)
    members = {"Cox": sb.Cox().fit(X, y), "Biased": biased.fit(X, y)}
    plain = [sb.curve_scores(each, new.X, new.y, TIMES)["ibs"] for each in members.values()]
    assert plain[1] < plain[0]
    assert sb.Ensemble(members).fit(X, y).weights_["Biased"] < 0.4


def test_the_three_states_stay_coherent_after_the_slope():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 2))
    first, other = random.exponential(np.exp(-1.5 * X.T))
    y = outcome(first < other, np.minimum(first, other), competing=other <= first)
    ensemble = sb.Ensemble({"forest": sb.SurvivalForest(10, 100)}).fit(X, y)
    times = np.linspace(0, y["time"].max(), 400)
    states = ensemble.predict_states(X, times)
    assert ensemble.slope_ > 1.2 and states.min() >= 0
    assert states.sum(axis=-1) == pytest.approx(1)
    assert np.diff(states[..., 1:], axis=1).min() > -1e-12
    assert states[..., 1] == pytest.approx(1 - ensemble.predict_survival(X, times))
    assert states[:, -1, 2].mean() == pytest.approx(y["competing"].mean(), abs=0.04)


def test_the_log_logistic_member_equals_lifelines_without_its_penalty(monkeypatch, heart):
    monkeypatch.setattr("survbook.models.log_logistic.PENALTY", 1e-7)
    X, y, times = heart.X[["age", "ejection_fraction"]], heart.y, [10, 100, 250]
    fitter = LogLogisticAFTFitter().fit(X.assign(time=y["time"], event=y["event"]), "time", "event")
    model = LogLogistic().fit(X, y)
    ours = model._regression(model._encode(X), np.array(times))  # before its calibration
    assert ours == pytest.approx(fitter.predict_survival_function(X, times).T.to_numpy(), abs=1e-3)
    assert np.ptp(ours[:, 1]) > 0.5  # one curve for everyone would not pass
