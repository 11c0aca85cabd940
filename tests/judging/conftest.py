import pytest

import groundnli


@pytest.fixture
def judge(backends):
    return groundnli.load_judge()


@pytest.fixture
def red(photos):
    return photos / "red.png"
