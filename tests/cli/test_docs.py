"""The quick examples run, and every other command that the docs or --help show at least parses."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from groundnli.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(text):
    lines = re.findall(r"^\W*groundnli (.*)$", text.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def leaves(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command, (*path, name))
        else:
            yield (*path, name), command


COMMANDS = dict(leaves(get_command(app)))


def parse(arguments):
    path = next(path for path in COMMANDS if tuple(arguments[: len(path)]) == path)
    COMMANDS[path].make_context("groundnli", arguments[len(path) :])


@pytest.mark.parametrize(
    "page", [p for p in PAGES if " quick\n" in p.read_text()], ids=lambda p: p.name
)
@pytest.mark.model
def test_the_quick_examples_run(cli, models_stay_loaded, tmp_path, pagoda, flower, page):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    Path("photos").mkdir(exist_ok=True)
    shutil.copy(pagoda, "photos/pagoda.jpg")
    shutil.copy(flower, "photos/flower.jpg")
    for language, code in re.findall(r"```(\w+) quick\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            Path("example.py").write_text(code)
            runpy.run_path("example.py")
        for arguments in commands_in(code):
            outcome = cli(*arguments)
            assert outcome.status == 0, outcome.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text()
    for arguments in commands_in("\n".join(re.findall(r"```\w.*?```", text, re.DOTALL))):
        parse(arguments)
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings]


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_every_commands_help_has_an_example(path):
    examples = commands_in(COMMANDS[path].help)
    assert examples
    for arguments in examples:
        parse(arguments)


SCRIPTS = [p for p in sorted(ROOT.glob("benchmarks/*.py")) if p.name != "peak_memory.py"]


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_each_benchmark_imports_and_says_what_it_is_for(script):
    assert runpy.run_path(str(script))["__doc__"]
