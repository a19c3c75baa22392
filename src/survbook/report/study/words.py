"""What the parts of a report say alike: intervals, and the methods with their references."""

import warnings
from collections.abc import Iterable
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import yaml

from survbook.core.errors import FitWarning
from survbook.report import page
from survbook.report.study.context import Context, load

MEASURE_NAMES = {
    "concordance": "Harrell's C",
    "uno_concordance": "Uno's C",
    "auc": "AUC",
    "brier": "Brier score",
    "brier_skill": "Brier skill",
    "observed_over_expected": "Observed over expected",
    "calibration_slope": "Calibration slope",
    "ici": "ICI",
}


def begin(study_path: str | Path) -> Context:
    """Start a part. A fit's warnings can count single patients, so it shows none of them."""
    page.start(cache=False)
    warnings.simplefilter("ignore", FitWarning)
    context = load(study_path)
    software = f"survbook {version('survbook')} with the random seed {context.seed}"
    page.contribute("software", f"The analyses used {software}.")
    return context


def with_interval(values: Iterable[float], decimals: int = 3) -> str:
    """An estimate and its two limits, as "0.67 (0.64 to 0.70)"."""
    estimate, lower, upper = (page.number(each, decimals) for each in values)
    if not (lower and upper):
        return estimate or "undefined"
    return f"{estimate} ({lower}\xa0to\xa0{upper})"


def methods(*sentences: str) -> None:
    """Add to the paragraph of methods, and list each source that these sentences cite."""
    said = " ".join(filter(None, sentences))
    page.contribute("methods", said)
    sources = yaml.safe_load((files(__package__) / "references.yml").read_bytes())
    if cited := [source for citation, source in sources.items() if citation in said]:
        page.contribute("references", *cited)
