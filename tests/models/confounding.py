"""A simulated cohort in which missing values can make a useless treatment look harmful."""

import numpy as np
import pandas as pd
from scipy.special import expit

import survbook as sb

# The confounder's log hazard ratio, and its log odds ratio for treatment, per standard deviation.
STRENGTHS = {"moderate": (0.5, 0.8), "strong": (0.8, 1.3), "extreme": (1.2, 2.0)}


def confounded(kind, cause, share, seed, patients=2000, strength="strong"):
    """Sicker patients get a treatment that does nothing, and `share` lack their severity."""
    random = np.random.default_rng(seed)
    age, noise = random.normal(size=(2, patients))
    severity = effect = 0.4 * age + np.sqrt(0.84) * noise
    if kind != "numeric":
        grade = np.digitize(severity, [0] if kind == "binary" else [-0.5, 0.5])
        effect = (grade - grade.mean()) / grade.std()
        severity = grade if kind == "binary" else pd.Categorical.from_codes(grade, [*"ABC"])
    on_hazard, on_treatment = STRENGTHS[strength]
    treated = random.random(patients) < expit(on_treatment * effect)
    death = random.exponential(8 / np.exp(on_hazard * effect + 0.3 * age))
    end = random.uniform(0, 10, patients)
    # Where something decides it, one half lacks the value three times as often as the other.
    decides = {"nothing": 0.5, "age": age > 0, "treatment": treated}[cause]
    X = pd.DataFrame({"treated": treated, "age": age, "severity": severity})
    X["severity"] = X["severity"].mask(random.random(patients) < share * (0.5 + decides))
    return X, sb.outcome(death <= end, np.minimum(death, end))
