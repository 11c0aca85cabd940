import re


def test_help_groups_the_commands_by_job_with_the_judges_first(cli):
    text = cli("--help").out
    _options, *jobs = re.findall(r"^\W─ ([\w ]+) ─", text, re.MULTILINE)
    assert jobs == ["Check claims", "Clean a data set", "Measure a judge", "Run the papers"]
    assert re.search(r"Check claims.*\n\W+check ", text)
