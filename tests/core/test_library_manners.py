import ast
import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write

import groundnli


def test_only_the_command_line_names_flags(cli):
    write("d.csv", "alt", "A dog.")
    with pytest.raises(groundnli.GroundnliError, match=r"with columns=\{'claim': 'NAME'\}"):
        groundnli.read_examples("d.csv")
    assert cli("check", "--input", "d.csv").fails_with("with --column claim=NAME")


def test_no_message_of_the_library_has_a_flag_written_into_it():
    found = []
    for path in Path(groundnli.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
        if "cli" not in path.parts[-3:]:
            found += [text for text in texts if re.search(r"(?<!\w)--[a-z]", str(text))]
    assert found == []


@pytest.mark.slow
def test_neither_importing_nor_reading_changes_the_limit_of_csv(tmp_path):
    program = "from csv import field_size_limit as f; n = f(); import groundnli; exit(n != f())"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
    limit, long = csv.field_size_limit(), "x" * 200_000
    rows = groundnli.read_examples(write(tmp_path / "d.csv", "claim,note", f'A.,"{long}"'))
    assert (next(rows).extra["note"], csv.field_size_limit()) == (long, limit)
