"""A cold build of the book beside that of an earlier commit, one after the other.

python benchmarks/cold.py [COMMIT]

Both are fresh clones, and run with this environment's libraries. The default is release 0.2.0.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT, RELEASE = Path(__file__).parents[1], "f257fc3"


def cold_build(commit):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=folder, check=True)
        environment = os.environ | {"PYTHONPATH": str(Path(folder, "src"))}
        started = time.perf_counter()
        command = [sys.executable, "-m", "survbook", "build"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    earlier = (sys.argv[1:] or [RELEASE])[0]
    before, now = cold_build(earlier), cold_build("HEAD")
    print(f"{earlier} {before:.0f} s, HEAD {now:.0f} s: {now / before:.2f} times as long")
