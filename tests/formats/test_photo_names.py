"""A name finds its photo, and never one of another folder."""

import pytest
from helpers import write

from groundnli import read_examples


def located(root, files, names, images, table="t.csv"):
    """The file that each name is judged against, or None."""
    for path in (root / name for name in [*files, table]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    write(root / table, "image,claim", *(f"{name},x" for name in names))
    photos = [e.image for e in read_examples(root / table, images and root / images)]
    return [photo.relative_to(root).as_posix() if photo.exists() else None for photo in photos]


@pytest.mark.parametrize(
    ("file", "name", "images"),
    [
        ("set/val/1.png", "1.png", "set"),
        ("set/val/1.png", "val/1.png", "set/val"),
        ("set/val/1.png", "val/1", "set"),
        ("set/val/1.png", "/home/them/data/val/1.png", "set"),
        ("set/1.png", "C:\\them\\photos\\1.png", "set"),
        ("set/1.png", "photos/1.png", "set"),
        ("1.png", "/home/them/1.png", None),
        ("set/COCO_val2014_000000000042.jpg", "42", "set"),
        ("set/BENCH_7.jpg", "7", "set"),
    ],
)
def test_a_photo_is_found_by_the_only_thing_that_its_name_can_mean(tmp_path, file, name, images):
    assert located(tmp_path, [file], [name], images) == [file]


@pytest.mark.parametrize(
    ("files", "name", "images"),
    [
        (["set/val/1.png"], "train/1.png", "set"),
        (["set/val/1.png"], "train/1.png", "set/val"),
        (["set/val/1.png"], "/them/train/1.png", "set"),
        (["set/val/1.png"], "/them/train/1.png", "set/val"),
        (["val/cats/1.png"], "train/cats/1.png", "val"),
        (["val/images/1.png"], "train/images/1.png", "val/images"),
        (["set/dogs/1.png", "set/cats/2.png"], "cats/1.png", "set/dogs"),
        (["set/1.png", "set/train/2.png"], "train/1.png", "set"),
        (["1.png"], "train/1.png", None),
        (["set/a/1.png", "set/b/1.png"], "1.png", "set"),
        (["set/cat_7.jpg", "set/8.jpg"], "7", "set"),
    ],
)
def test_a_missing_photo_is_not_taken_from_elsewhere(tmp_path, files, name, images):
    assert located(tmp_path, files, [name], images) == [None]


def test_one_folder_does_not_stand_in_for_two(tmp_path):
    names = ["/them/cats/1.png", "/them/dogs/1.png"]
    assert located(tmp_path, ["set/1.png"], names, "set") == [None, None]
    assert located(tmp_path, ["dogs/1.png"], names, "dogs") == [None, "dogs/1.png"]


def test_a_table_among_its_photos_does_not_borrow_a_neighbours(tmp_path):
    files, names = ["set/a/1.png", "set/b/1.png", "set/b/2.png"], ["1.png", "2.png"]
    assert located(tmp_path, files, names, "set", "set/a/t.csv") == ["set/a/1.png", None]
