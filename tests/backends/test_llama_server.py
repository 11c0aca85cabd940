import os
from pathlib import Path

import pytest
from helpers import write
from served_quality import checked_through_a_kill

FOLDER = os.environ.get("GROUNDNLI_LLAMA_FOLDER")


@pytest.mark.model
@pytest.mark.skipif(not FOLDER, reason="set GROUNDNLI_LLAMA_FOLDER after get_llama_server.sh")
def test_a_real_server_is_killed_mid_job_and_no_row_is_lost(tmp_path, flower, pagoda):
    claims = ["An orange flower.", "A tower by a lake."]
    rows = [f"{photo.name},{claim}" for photo in (flower, pagoda) for claim in claims]
    table = write(tmp_path / "d.csv", "image,claim", *rows)
    records, said = checked_through_a_kill(Path(FOLDER), table, flower.parent, len(rows))
    assert "--resume" in said
    assert [record["label"] == "entailment" for record in records] == [True, False, False, True]
