"""What a chapter shows: sentences, tables and figures, alike in Jupyter and in the book.

An output that the build also needs carries it in its metadata, so a notebook writes no files.
"""

import base64
import io
import os
import warnings
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure
from platformdirs import user_cache_path

from survbook.core.cohort import Cohort
from survbook.core.errors import FitWarning, NotApplicable
from survbook.core.outcomes import kind_of
from survbook.files.caching.runner import StoringRunner
from survbook.report import markup, privacy, tables
from survbook.report.claims import BOOK
from survbook.report.markup import count, duration, listed, number, p_equals, span, text
from survbook.report.parameters import check_injected
from survbook.validation import parallel

__all__ = [
    "start",
    "expect",
    "require",
    "require_models",
    "say",
    "finding",
    "answer",
    "table",
    "scores",
    "notes",
    "claims",
    "figure",
    "chart",
    "count",
    "duration",
    "listed",
    "number",
    "p_equals",
    "span",
    "text",
]

FEWEST_EVENTS = 5
MOST_COEFFICIENTS = 2000
MOST_ROWS_SHOWN = 200
MOST_ROWS_UNFOLDED = 25
# What a cohort of each kind has, and where to take it.
KINDS = {
    "right-censored": ("right censoring only", "chapters 1 to 7, 9 and 13"),
    "competing": ("competing events", "chapter 11"),
    "entry": ("delayed entry", "chapter 12"),
    "start-stop": ("start-stop rows", "chapter 12"),
    "patient": ("several follow-ups for some patients", "no chapter"),
}


def start(cache: bool = True) -> None:
    """Check the parameters. From here on, a fit's warning is a note on the page.

    Parameters
    ----------
    cache
        Whether a notebook outside a build keeps its experiments' results in your cache folder.
        None is kept once it has read a private cohort. Pass False if you load private data in
        another way, such as with pandas.
    """
    check_injected()
    if get_ipython() and BOOK not in os.environ:
        parallel.runner = parallel.Runner()
        # Marking must not use what another student's code has stored.
        if cache and "NBGRADER_EXECUTION" not in os.environ:
            _keep_results(user_cache_path("survbook", appauthor=False))
    usual = warnings.showwarning

    def show(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
        if issubclass(category, FitWarning):
            say(f"*Note.* {text(message)}")
        else:
            usual(message, category, *where, **more)

    warnings.showwarning = show
    warnings.filterwarnings("ignore", "IProgress not found")  # optuna's, for a bar never shown


def _keep_results(folder: Path) -> None:
    parallel.runner = runner = StoringRunner(folder)
    runner.store.remove_outdated()
    say(
        f"*Experiments are kept in {text(folder)}, so that a second run is quick. You can delete",
        "that folder at any time. Nothing is kept once survbook has read a private file. If you",
        "load private data in another way, write `page.start(cache=False)`.*",
    )


def expect(cohort: Cohort, *kinds: str, private: bool = False) -> None:
    """End the chapter with one message, unless it can teach on this cohort.

    Parameters
    ----------
    kinds
        The outcomes that it takes: "right-censored", "competing", "entry", "start-stop" or
        "patient".
    private
        Whether it shows no single patient, and so can take a private cohort.
    """
    report = "`survbook build --data FILE` makes a report on any cohort."
    if (kind := kind_of(cohort.y)) not in kinds:
        has, taught_in = KINDS[kind]
        raise NotApplicable(
            f"This chapter takes a cohort with {KINDS[kinds[0]][0]}, and this one has {has}. "
            f"That is taught in {taught_in}. {report}"
        )
    if cohort.private and not private:
        raise NotApplicable(
            "This chapter shows single patients, and this cohort is private. If it may be shown, "
            f"add `public: true` to its study.yml. {report}"
        )
    require_models(cohort)


def require(condition: Any, reason: str) -> None:
    """End the chapter here, giving the reason, unless the condition holds."""
    if not condition:
        raise NotApplicable(reason)


def require_models(cohort: Cohort) -> None:
    """End the chapter unless there is enough here to fit and to test a model."""
    event = cohort.y["event"]
    require(
        privacy.patients(cohort, event) >= FEWEST_EVENTS,
        f"Testing a model needs at least {FEWEST_EVENTS} events, "
        f"and there are {privacy.count(cohort, event)}.",
    )
    levels = cohort.X.nunique()
    require((levels > 1).any(), "No predictor varies between the patients.")
    levels[cohort.continuous] = 2
    width, most = (levels - 1).clip(lower=0).sum(), min(len(cohort.y) - 1, MOST_COEFFICIENTS)
    require(
        width <= most,
        f"Its regressions would need {width:,.0f} coefficients, and the limit is {most:,}. "
        "Leave out some predictors, chosen without looking at the outcome.",
    )


def say(*sentences: str) -> None:
    """Show a paragraph of Markdown. Pass any name from the data through `text` first."""
    _show("text/markdown", " ".join(filter(None, sentences)))


def finding(*sentences: str, headline: bool = False) -> None:
    """Show the chapter's conclusion, which the front page repeats: first, if a headline."""
    paragraph = " ".join(filter(None, sentences))
    _show("text/markdown", paragraph, finding=paragraph, headline=headline)


def answer(*results: Any) -> None:
    """Show a solution's results in a closed box, so that running a chapter gives nothing away."""
    shown = "\n".join(escape(str(each)) for each in results)
    box = f"<details><summary>Show the result</summary><pre>{shown}</pre></details>"
    _show("text/html", box, answer=True)


def contribute(insert: str, *paragraphs: str) -> None:
    """Show Markdown that the site moves to the line `<!-- insert NAME -->` of a prose page.

    The build gathers the paragraphs of all notebooks in their order, each paragraph once.
    """
    _show("text/markdown", "\n\n".join(paragraphs), insert=insert, paragraphs=list(paragraphs))


def table(
    tidy: pd.DataFrame,
    name: str,
    caption: str,
    decimals: int | None = None,
    shown: pd.DataFrame | None = None,
) -> None:
    """Show a table, or its readable form `shown`. The build saves `tidy` as results/NAME.csv."""
    if tidy.empty:
        return
    csv = markup.to_csv(tidy)
    shown = tidy if shown is None else shown
    if len(shown) > MOST_ROWS_SHOWN:
        caption += f" The first {MOST_ROWS_SHOWN} of {len(shown):,} rows are shown."
    is_long = len(shown) > MOST_ROWS_UNFOLDED
    html = markup.to_html(shown.head(MOST_ROWS_SHOWN), caption, name, csv, decimals, folded=is_long)
    _show("text/html", html, table=name, csv=csv)


def scores(
    by_split: pd.DataFrame,
    name: str,
    caption: str,
    metrics: list[str],
    by: str | list[str] = "model",
) -> None:
    """Show the mean ± SD of scores over splits, and say if any split could not be scored."""
    tidy = tables.mean_and_sd(by_split, metrics, by)
    cells = [
        f"{number(mean, 3) or '–'} ± {number(sd, 3)}".removesuffix(" ± ")
        for mean, sd in zip(tidy["mean"], tidy["sd"], strict=True)
    ]
    wide = tidy.assign(cell=cells).pivot_table("cell", by, "metric", "first", sort=False)
    if (fewest := tidy["splits"].min()) < (splits := by_split["split"].nunique()):
        caption += f" Some splits cannot define every score: one rests on {fewest} of {splits}."
    table(tidy, name, caption, shown=wide.reset_index())


def notes(by_split: pd.DataFrame, name: str) -> None:
    """Show what the fits warned of, if anything, with the number of splits affected."""
    each = by_split.assign(note=by_split["notes"].str.split("\n")).explode("note")
    counted = each[each["note"] != ""].groupby(["model", "note"], sort=False)["split"].nunique()
    caption = "What the fits reported. Each of them went on, and no split was dropped."
    table(counted.rename("splits").reset_index(), name, caption)


def claims(
    judged: pd.DataFrame,
    name: str,
    caption: str = "The paper's claims beside our results.",
    shown: pd.DataFrame | None = None,
) -> None:
    """Show a chapter's verdicts, or their digest `shown`. The scorecard gathers them all."""
    csv = markup.to_csv(judged)
    shown = judged if shown is None else shown
    html = markup.to_html(shown, caption, name, csv, folded=len(shown) > MOST_ROWS_UNFOLDED)
    _show("text/html", html, table=name, csv=csv, claims=judged.to_dict("records"))


def figure(drawn: Figure, caption: str, alt: str, front: bool = False, name: str = "") -> None:
    """Show a figure. The caption makes its point, and `alt` describes it for a screen reader.

    The build saves it in figures/, as a PDF and a PNG that are named after the chapter and `name`.
    A figure without a name is numbered.
    """
    picture = _saved(drawn, "png", dpi=150)
    anchor = f'id="figure-{escape(name)}" ' if name else ""
    html = (
        f'<figure {anchor}class="sb-figure tex2jax_ignore"><img alt="{escape(alt)}" '
        f'width="{drawn.get_figwidth() * 100:.0f}" src="data:image/png;base64,{picture}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )
    drawn.set_layout_engine("none")  # the first drawing has laid it out, which is the slow part
    kinds = ("pdf", "png") if BOOK in os.environ else ()  # only a build saves the files
    files = {kind: _saved(drawn, kind, dpi=300) for kind in kinds}
    extra = {"front": True} if front else {}
    _show("text/html", html, figure=name, caption=caption, files=files, **extra)


def _saved(drawn: Figure, kind: str, dpi: int) -> str:
    """The figure's file in Base64, without the date or version that would differ between builds."""
    file, unstated = io.BytesIO(), "CreationDate" if kind == "pdf" else "Software"
    drawn.savefig(file, format=kind, dpi=dpi, metadata={unstated: None})
    return base64.b64encode(file.getvalue()).decode()


def chart(drawn: Any, caption: str, alt: str, name: str = "") -> None:
    """Show an Altair chart with sliders, which needs no kernel and no network.

    The build saves it as it does a `figure`, with the sliders where they start.
    """
    kind = "application/vnd.vegalite.v5+json"  # the newest that JupyterLab draws
    specification = drawn.properties(width=600, description=alt).to_dict()
    specification["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
    extra = {"chart": kind, "figure": name, "caption": caption}
    display({kind: specification, "text/plain": alt}, raw=True, metadata={"survbook": extra})
    _show("text/html", f'<p class="sb-caption tex2jax_ignore">{escape(caption)}</p>')


def _show(kind: str, content: str, **for_the_build: Any) -> None:
    display({kind: content}, raw=True, metadata={"survbook": for_the_build})
