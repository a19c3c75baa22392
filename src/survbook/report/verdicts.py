"""How a published claim and our value become a verdict. The claims are in book/claims.yml."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survbook.core.errors import InputError, NoScore
from survbook.report.claims import QUESTIONS, Claims, read_claims

COLUMNS = ["id", "claim", "published", "ours", "verdict", "note"]

WORST_FIRST = ["differs", "not testable", "not judged", "reproduced", "not claimed"]


class Comparison(NamedTuple):
    ours: str
    agrees: bool
    note: str


def judge(
    ours: Mapping[str, Any], repeats: int | None = None, chapter: int | None = None
) -> pd.DataFrame:
    """Judge our values against the published claims, by the rules in `book/claims.yml`.

    Parameters
    ----------
    ours
        Our value for each claim's id: a number, a list of numbers, or numbers by name.
    repeats
        How many repeats or folds the values rest on; with too few, a claim is `not judged`.
    chapter
        If given, each of that chapter's claims must have a value, or a reason to lack one.

    Returns
    -------
    DataFrame
        One row per claim, with `id`, `claim`, `published`, `ours`, `verdict` and `note`.
        A claim that rests on NaN or on an infinite value is `not testable`.
    """
    listed = read_claims()
    found = {id: _verdict(id, listed.of(id), value, repeats) for id, value in ours.items()}
    for id, claim in listed.by_id.items():
        if claim["chapter"] == chapter and not id.endswith(".direction") and id not in ours:
            if "missing" not in claim:
                raise InputError(f"Chapter {chapter} gives no value for the claim {id}.")
            found[id] = "", "not testable", claim["missing"]
    rows = [(id, listed.of(id)["claim"], listed.of(id)["published"], *found[id]) for id in found]
    return pd.DataFrame(rows, columns=COLUMNS)


def tally(claims: pd.DataFrame, listed: Claims | None = None) -> str:
    """Each paper's verdicts by kind, since matching a count is far easier than matching a score."""
    listed, ids = listed or read_claims(), claims["id"]
    counted = claims.assign(kind=ids.map(listed.kind), name=ids.map(listed.counts_as))
    # A claim in several parts counts once, and is reproduced only if every part is.
    counted["order"] = counted["verdict"].map(WORST_FIRST.index)
    worst = counted[counted["name"] != ""].groupby("name", sort=False)["order"].idxmin()
    lines = [
        f"- **{paper['title']}.** {_count_verdicts(own)}"
        for letter, paper in listed.papers.items()
        if len(own := counted.loc[[at for name, at in worst.items() if name[0] == letter]])
    ]
    return "\n".join(lines) or "This build tests no published claim."


def _count_verdicts(claims: pd.DataFrame) -> str:
    is_judged = claims["verdict"].isin(["reproduced", "differs"])
    counts = [
        f"{(verdicts == 'reproduced').sum()} of {len(verdicts)} {kind}"
        for kind, verdicts in claims[is_judged].groupby("kind", sort=False)["verdict"]
    ]
    sentences = [f"Reproduced: {'; '.join(counts)}."] if counts else []
    for verdict, count in claims.loc[~is_judged, "verdict"].value_counts().items():
        sentences.append(f"{verdict.capitalize()}: {count}.")
    return " ".join(sentences)


def _verdict(id: str, claim: dict[str, Any], value: Any, repeats: int | None) -> tuple[str, ...]:
    if repeats is None and "repeats" in claim:
        raise InputError(f"The claim {id} rests on repeated splits. Pass their number as repeats.")
    try:
        ours, agrees, note = RULES[claim["rule"]](claim, value)
    except NoScore:
        return "", "not testable", "These patients cannot define our value."
    except KeyError as error:
        raise InputError(f"Our value for the claim {id} must be a dict with {error}.") from error
    if (repeats or 0) < claim.get("repeats", 0):
        return ours, "not judged", "Too few repeats for a verdict."
    if claim["kind"] == QUESTIONS:
        return ours, "not claimed", f"Our answer is {'yes' if agrees else 'no'}. {note}"
    return ours, "reproduced" if agrees else "differs", note


def _defined(values: Any) -> pd.Series:
    """The numbers that a verdict rests on. Every rule takes them from here."""
    numbers = pd.Series(values, dtype=float)
    if numbers.empty or not np.isfinite(numbers).all():
        raise NoScore
    return numbers


def _digits(claim: dict[str, Any], value: Any) -> Comparison:
    decimals = len(claim["published"].partition(".")[2])
    ours = f"{_defined(value).item():.{decimals}f}"
    return Comparison(ours, ours == claim["published"], "To the printed digits.")


def _within(claim: dict[str, Any], value: Any) -> Comparison:
    ends, numbers = [float(end) for end in claim["published"].split("–")], _defined(value)
    lowest, highest, tolerance = numbers.min(), numbers.max(), claim["tolerance"]
    # In floating point, 0.75 - 0.73 is a little more than 0.02.
    gap = round(max(abs(lowest - ends[0]), abs(highest - ends[-1])), 12)
    ours = "–".join(dict.fromkeys([f"{lowest:.3f}", f"{highest:.3f}"]))
    note = f"Ours is off by up to {gap:.3f}. The tolerance is {tolerance:g}."
    return Comparison(ours, gap <= tolerance, note)


def _rank(claim: dict[str, Any], value: Any) -> Comparison:
    scores = _defined(value).sort_values(ascending=claim["best"] == "lowest")
    first, count = claim["place"] - 1, len(claim["published"].split(", "))
    names = scores.index[first : first + count]
    is_tied = scores.duplicated(keep=False)[names].any()
    ours = ", ".join(names) + (" (tied)" if is_tied else "")
    return Comparison(ours, ours == claim["published"], claim["note"])


def _condition(claim: dict[str, Any], value: Any) -> Comparison:
    named = dict(value) if isinstance(value, Mapping | pd.Series) else {"value": value}
    given = pd.Series(named, dtype=float).to_dict()
    # A number that only the note mentions may be undefined.
    used = re.findall(r"\b[a-z]\w*(?![\w(])", " ".join(claim["holds"]))
    _defined([given[name] for name in used + re.findall(r"{(\w+)", claim["ours"])])
    agrees = all(pd.eval(each, engine="python", resolvers=[given]) for each in claim["holds"])
    note = re.sub(r"\bnan\b%?", "undefined", claim["note"].format(**given))
    return Comparison(claim["ours"].format(**given), agrees, note)


RULES = {"digits": _digits, "within": _within, "rank": _rank, "condition": _condition}
