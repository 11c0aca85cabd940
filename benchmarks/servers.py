"""Starting one of our servers on loopback, for benchmarks and tests."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running(*arguments, port=0, **options):
    """Yields the address and the process, which is killed at the end."""
    command = [sys.executable, "-m", "groundnli", *map(str, arguments), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stdout.readline())[0], process
        finally:
            process.kill()
