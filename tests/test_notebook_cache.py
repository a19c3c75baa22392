"""The results that a notebook keeps between runs, in JupyterLab or under plain papermill."""

import json
import os

import nbformat
import pytest
from nbclient import NotebookClient

SET_UP = """
import survbook as sb
from survbook.report import page
page.start()
heart = sb.load_cohort("heart_failure")
X, y = heart.X, heart.y

def scores(models):
    # Each real fit takes its own processor time, which a stored one repeats exactly.
    splits = sb.splits.holdouts(y, repeats=2)
    table = sb.score_splits(models, X, y, splits, lambda *_: {}, timed=True)
    print(table.groupby("model")["seconds"].sum().to_json(double_precision=15))
"""
COX = 'scores({"Cox": sb.Cox()})'
PRIVATE = """
X.assign(days=y["time"], died=y["event"]).to_csv("mine.csv")
sb.read_cohort("mine.csv", time="days", event="died", public={public})
page.start()
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    def outputs(*cells):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
        return [cell.outputs for cell in notebook.cells]

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return outputs


def seconds(outputs):
    printed = "".join(each.get("text", "") for each in outputs)
    return json.loads(printed.splitlines()[-1])  # a slow machine shows its progress first


@pytest.mark.skipif(os.name == "nt", reason="Windows has no variable for the cache's place")
def test_a_new_kernel_fits_only_what_is_new_and_says_where_the_rest_is(run, tmp_path):
    said, first = run(SET_UP, 'scores({"Cox": sb.Cox(), "GAM": sb.PersonPeriodGAM()})')
    assert str(tmp_path / "cache" / "survbook") in said[0].data["text/markdown"].replace("\\", "")
    assert len(list(tmp_path.glob("cache/survbook/*/*"))) == 2

    both = 'scores({"GLM": sb.PersonPeriodGLM(), "Cox": sb.Cox()})'
    _, again, added, changed = run(SET_UP, COX, both, f"X = X.drop(columns='age')\n{COX}")
    assert seconds(first)["Cox"] == seconds(again)["Cox"] == seconds(added)["Cox"]
    assert seconds(changed)["Cox"] != seconds(first)["Cox"]
    assert len(list(tmp_path.glob("cache/survbook/*/*"))) == 4


@pytest.mark.skipif(os.name == "nt", reason="Windows has no variable for the cache's place")
def test_nothing_is_kept_for_a_private_file_or_on_request_or_in_marking(run, tmp_path):
    count = "import glob; print(len(glob.glob('cache/survbook/*/*')))"
    marking = "import os; os.environ['NBGRADER_EXECUTION'] = 'autograde'; page.start()"
    steps = [
        f"page.start(cache=False)\n{COX}",
        f"{marking}\ndel os.environ['NBGRADER_EXECUTION']\n{COX}",
        PRIVATE.format(public=True) + COX,
        PRIVATE.format(public=False) + 'scores({"GLM": sb.PersonPeriodGLM()})',
    ]
    outputs = run(SET_UP, *(cell for step in steps for cell in (step, count)))
    assert list(map(seconds, outputs[2::2])) == [0, 0, 1, 1]
