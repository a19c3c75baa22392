"""What a build's kernel stores, and when it may use a stored result."""

import subprocess
import sys
import threading
import time
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import survbook as sb
from survbook.builder.kernel import BuildRunner
from survbook.files.caching import store
from survbook.files.caching.fingerprint import _version_of, fingerprint
from survbook.validation import parallel


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    def start(files="unchanged"):
        monkeypatch.setattr(parallel, "runner", BuildRunner(tmp_path / "cache", files, 1, None))

    start()
    return start


@pytest.fixture
def fits(monkeypatch):
    """Counts the real fits of Cox."""
    counted, fit = [], sb.Cox._fit
    monkeypatch.setattr(sb.Cox, "_fit", lambda *arguments: counted.append(fit(*arguments)))
    return counted


def test_only_a_changed_input_is_refitted(new_kernel, fits, simulated):
    X, y = simulated

    def scores(X=X, y=y, horizon=5, files="unchanged"):
        new_kernel(files)
        return sb.evaluate({"Cox": sb.Cox()}, X, y, sb.splits.holdouts(y, 2), horizon)

    first = scores()
    pd.testing.assert_frame_equal(scores(X=X.copy()), first)
    assert len(fits) == 2
    later = y.copy()
    later["time"][0] += 1
    changes = [
        {"horizon": 6},
        {"y": later},
        {"X": X.assign(stage=X["stage"].mask(X.index == 0, "IV"))},
        {"X": X.rename(columns={"age": "years"})},
        {"files": "edited"},
    ]
    for done, change in enumerate(changes, 2):
        scores(**change)
        assert len(fits) == 2 * done


def test_a_stored_result_keeps_its_warning(new_kernel, fits, simulated):
    X, y = simulated
    for _ in range(2):
        new_kernel()
        with pytest.warns(sb.FitWarning, match="'flat'"):
            [model] = sb.parallel_map(lambda each: each.fit(X.assign(flat=1), y), [sb.Cox()])
    assert len(fits) == 1 and model.summary().loc["age", "coef"] > 0


def test_unseeded_fits_differ(new_kernel, simulated):
    X, y = simulated

    def risk(_):
        return sb.SurvivalForest(5, random_state=None).fit(X, y).predict(X).sum()

    for _ in range(2):
        new_kernel()
        assert len({risk(0) for _ in range(3)}) == 3
        assert len(set(sb.parallel_map(risk, [0, 0, 0]))) == 3
        assert len({sb.parallel_map(risk, [0])[0] for _ in range(3)}) == 3


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-5], lambda b: b"", lambda b: b[:99] + b"!" + b[100:]]
)
def test_a_damaged_entry_is_recomputed(new_kernel, fits, simulated, tmp_path, damage):
    def coefficients():
        new_kernel()
        return sb.parallel_map(lambda each: each.fit(*simulated).coef_, [sb.Cox()])

    expected = coefficients()
    [entry] = (tmp_path / "cache").glob("*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    np.testing.assert_array_equal(coefficients(), expected)
    assert len(fits) == 2


NOTEBOOK = """
import functools
from dataclasses import dataclass
import numpy as np
import pandas as pd
from scipy.stats import norm
import survbook as sb

horizon, scale, depth, unused = 180, 2.0, 3, 0
levels = {"one", "two", "three", "four"}
table = pd.DataFrame({"stage": pd.Categorical(["I", "II"], ordered=True)}, index=[5, 6])
masked = np.ma.array([1.0, 2.0], mask=[False, True])

@dataclass
class Settings:
    penalty: float = 0.5

class Mine(sb.Cox):
    shrinkage = 0.9
    @property
    def size(self):
        return depth
    def _risk(self, Z):
        return super()._risk(Z) * scale

@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1

def shifted(by):
    return lambda value: value + by

@functools.wraps(np.mean)
def mean(values):
    return np.mean(values) + 0.25

shift = shifted(7)

def work(item, power=11):
    times = [horizon for _ in levels]
    return Mine(), Settings(), factorial(4), shift(1), mean(times), table.unused, masked, norm
"""


def key_of(code):
    notebook = ModuleType("__main__")
    exec(code, vars(notebook))
    key = fingerprint(notebook.work)
    assert key is not None
    return key


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 180,", "= 181,"),
        ("2.0, 3,", "2.5, 3,"),
        ("3, 0\n", "4, 0\n"),
        ('"four"', '"five"'),
        ("ordered=True", "ordered=False"),
        ("[5, 6]", "[6, 5]"),
        ("[False, True]", "[False, False]"),
        ("= 0.5", "= 0.6"),
        ("= 0.9", "= 0.8"),
        ("* scale", "/ scale"),
        ("(sb.Cox)", "(sb.DeepSurv)"),
        ("else 1", "else 2"),
        ("+ 0.25", "+ 0.75"),
        ("shifted(7)", "shifted(8)"),
        ("power=11", "power=12"),
        ("import norm", "import expon as norm"),
    ],
)
def test_the_key_follows_all_that_notebook_code_uses(old, new):
    assert key_of(NOTEBOOK.replace(old, new)) != key_of(NOTEBOOK)


def test_the_key_is_the_same_in_another_kernel_and_ignores_what_is_not_used():
    moved = "# A new first line\n" + NOTEBOOK.replace("3, 0\n", "3, 1\n")
    show = "from survbook.files.caching.fingerprint import fingerprint; print(fingerprint(work))"
    done = subprocess.run([sys.executable, "-c", moved + show], capture_output=True, text=True)
    assert done.stdout.strip() == key_of(NOTEBOOK), done.stderr


def test_what_cannot_be_described_has_no_key():
    circle = []
    circle.append(circle)
    assert fingerprint(threading.Lock()) is fingerprint(circle) is None


def test_a_users_own_module_is_part_of_the_key(tmp_path, monkeypatch):
    def keys_in_a_new_kernel():
        monkeypatch.setattr(store, "STARTED", time.time())
        _version_of.cache_clear()
        return keys()

    def keys():
        return fingerprint(module.Model()), fingerprint(module), fingerprint(imports_it)

    def imports_it():
        import my_model

        return my_model

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_model.py").write_text("class Model: pass\nloaded = [1]\n")
    module = imports_it()
    seen = keys_in_a_new_kernel()
    module.loaded = [2]
    seen += keys()
    time.sleep(0.05)  # a file's clock is coarser than Python's
    (tmp_path / "my_model.py").write_text("class Model: changed = True\n")
    assert keys() == (None, None, None)
    assert len({None, *seen, *keys_in_a_new_kernel()}) == 10
    del sys.modules["my_model"]


def test_a_call_that_reads_a_file_is_not_stored(new_kernel, fits, tmp_path):
    for number in (1, 2):
        new_kernel()
        (tmp_path / "table.csv").write_text(f"x\n{number}\n")
        [table] = sb.parallel_map(lambda path: pd.read_csv(path), [str(tmp_path / "table.csv")])
        assert table["x"].item() == number
        # A cohort that comes with survbook or a library is covered by their versions.
        sb.parallel_map(lambda c: sb.Cox().fit((c := sb.load_cohort(c)).X, c.y), ["veteran"])
    assert len(fits) == 1


def test_the_version_follows_the_code_that_computes_and_the_libraries(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "PACKAGE", tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "report/site-packages")
    versions = [store.computation_version.__wrapped__()]
    for name in ("report/figure.py", "models/cox.py", "report/site-packages/numpy-9.dist-info"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("new")
        versions.append(store.computation_version.__wrapped__())
    assert versions[0] == versions[1] and len(set(versions)) == 3


def test_only_our_outdated_folders_are_removed(tmp_path):
    for name in ("0123456789abcdef", "mine"):
        (tmp_path / name).mkdir()
    store.Store(tmp_path).remove_outdated()
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
