"""The default vision model behind llama.cpp's server, against the same model run here.

python benchmarks/served_quality.py DATA FOLDER [--rows 200]

FOLDER is what get_llama_server.sh made. The server is killed once mid-job, and started again.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from claim_sets import labelled
from sklearn.metrics import roc_auc_score

import groundnli


@contextmanager
def llama_server(folder, port):
    """It answers 503 while it loads, which groundnli waits out."""
    command = [folder / "llama/bin/llama-server", "--port", str(port), "--alias", "smolvlm"]
    command += ["--model", folder / "smolvlm.gguf", "--mmproj", folder / "mmproj.gguf"]
    command += ["--parallel", "1", "--ctx-size", "2048", "--cache-ram", "0", "--offline"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.1)
            yield
        finally:
            server.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def checked_through_a_kill(folder, table, images, rows):
    """The output's records, and what the interrupted command said."""
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "results.jsonl")
        command = [sys.executable, "-m", "groundnli", "check", "--input", table, "--images", images]
        command += ["--limit", str(rows), "--preset", "fast", "--output", output]
        command += ["--endpoint", f"http://127.0.0.1:{port}/v1", "--vision-model", "smolvlm"]
        command += ["--concurrency", "1"]
        with llama_server(folder, port):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            job = subprocess.Popen([*command, "--json"], **pipes)
            for _ in range(rows // 3):
                job.stdout.readline()
        _, said = job.communicate()
        with llama_server(folder, port):
            subprocess.run([*command, "--resume"], check=True)
        return [json.loads(line) for line in output.read_text().splitlines()], said


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=200)
    arguments = parser.parse_args()
    table, images = arguments.data / "sugarcrepe/test.tsv", arguments.data / "sugarcrepe/photos"
    rows = labelled(table, images, arguments.rows)
    records, said = checked_through_a_kill(arguments.folder, table, images, len(rows))
    print(said, end="")
    print("each row once, in order:", [r["id"] for r in records] == [row.id for row in rows])
    supports = {
        "served": [record["probabilities"]["entailment"] for record in records],
        "local": [v.support for v in groundnli.load_judge(preset="fast").check_many(rows)],
    }
    for name, support in supports.items():
        print(f"AUROC, {name}: {roc_auc_score([row.label for row in rows], support):.3f}")


if __name__ == "__main__":
    main()
