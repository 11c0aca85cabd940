"""Runs a groundnli command, then prints its peak memory and its time.

python benchmarks/peak_memory.py check --input DATA --images DIR --require-image --limit 60
"""

import resource
import subprocess
import sys
import time

start = time.perf_counter()
status = subprocess.call([sys.executable, "-m", "groundnli", *sys.argv[1:]])
bytes_a_unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * bytes_a_unit
print(f"peak memory {peak / 1e9:.2f} GB, {time.perf_counter() - start:.1f} s", file=sys.stderr)
sys.exit(status)
