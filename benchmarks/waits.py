"""What a reader waits for in a notebook: its first table or figure, all of it, and a second run.

python benchmarks/waits.py [CHAPTER...]

Plain papermill runs each chapter alone, in a new kernel, starting from an empty cache. Each time
includes the start of the kernel. A slow chapter then runs once more, with one more model.
"""

import os
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import nbformat
import papermill
from matplotlib import get_cachedir

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
SLOW = 45  # seconds
# An entry of a chapter's dict of models, and a quick model to put after it.
ADDITIONS = {
    '"Cox": sb.Cox(),': '"Added": sb.PersonPeriodGLM(),',
    '"Logistic": LogisticRegression(C=1e4, max_iter=1000),': '"Added": LogisticRegression(),',
}


def waits(notebook, folder):
    """The seconds until the first table or figure, and until the end."""
    nbformat.write(notebook, path := Path(folder, "chapter.ipynb"))
    started = time.time()
    ran = papermill.execute_notebook(
        path, path, progress_bar=False, request_save_on_cell_execute=False, cwd=folder
    )
    total = time.time() - started
    first = next(
        cell
        for cell in ran.cells
        for output in cell.get("outputs", ())
        if {"table", "figure"} & output.get("metadata", {}).get("survbook", {}).keys()
    )
    return datetime.fromisoformat(first.metadata.papermill.end_time).timestamp() - started, total


if __name__ == "__main__":
    # Matplotlib's list of fonts is made once on a machine, so it is no part of the wait.
    os.environ["MPLCONFIGDIR"] = get_cachedir()
    for path in sorted(NOTEBOOKS.glob("*.ipynb")):
        if sys.argv[1:] and int(path.name[:2]) not in map(int, sys.argv[1:]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = folder
            notebook = nbformat.read(path, 4)
            first, cold = waits(notebook, folder)
            said = f"{path.stem}: first exhibit {first:.1f} s, all {cold:.0f} s"
            if cold > SLOW:
                again = waits(notebook, folder)[1]
                [models] = (c for c in notebook.cells if "models" in c.metadata.get("tags", ()))
                entry = next(each for each in ADDITIONS if each in models.source)
                models.source = models.source.replace(entry, f"{entry} {ADDITIONS[entry]}")
                added = waits(notebook, folder)[1]
                said += f", again {again:.1f} s ({again / cold:.0%}), one more model {added:.1f} s"
            print(said, flush=True)
