"""Change each of the judge's numeric constants in turn, and see whether a quick test fails.

python benchmarks/break_constants.py

It works on a copy of the source. A constant is tripled, or made 1 if it is 0.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
CONSTANT = re.compile(r"^(_?[A-Z][A-Z_0-9]*) = (-?[\d.][\d._e-]*)$", re.MULTILINE)
FILES = ("judging/**/*.py", "core/aggregate.py", "claims/repairing.py", "curation/calibrating.py")
TESTS = [
    *(
        f"tests/judging/test_{name}.py"
        for name in ("reading_features", "dev_floors", "calibration")
    ),
    *("tests/claims/test_repairing.py", "tests/release/test_stored_calibrations.py"),
    "tests/judging/test_labels_agree.py",
]


def a_test_fails(source):
    command = [sys.executable, "-m", "pytest", "-xq", "-m", "not (slow or model)", *TESTS]
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True).returncode == 1


def main():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "src")
        shutil.copytree(ROOT / "src", source, ignore=shutil.ignore_patterns("__pycache__"))
        assert not a_test_fails(source), "the tests must pass to begin with"
        for file in sorted(f for pattern in FILES for f in (source / "groundnli").glob(pattern)):
            text = file.read_text()
            for found in CONSTANT.finditer(text):
                file.write_text(f"{text[: found.end()]} * 3 or 1{text[found.end() :]}")
                print("caught" if a_test_fails(source) else "MISSED", found[0], flush=True)
            file.write_text(text)


if __name__ == "__main__":
    main()
