"""A tar, a pattern, a folder or a sheet is read to its end, or refused by its cause."""

import gzip
import io
import os
import tarfile
from pathlib import Path

import openpyxl
import pytest
from helpers import write

from groundnli import GroundnliError, read_examples
from groundnli.formats.examples import ExampleFile
from groundnli.formats.sources import input_of

SAMPLE_BYTES = 4 * tarfile.BLOCKSIZE
"""A header and a block of content, for a photo and for its caption."""


def packed(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, text in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(text)
            tar.addfile(header, io.BytesIO(text.encode()))
    return content.getvalue()


def samples(*numbers):
    return packed({f"{n}.{end}": str(n) for n in numbers for end in ("jpg", "txt")})


def saved(path, content):
    path.write_bytes(content)
    return path


def claims(path, **options):
    return [example.claim for example in read_examples(path, **options)]


@pytest.mark.parametrize(("name", "pack"), [("a.tar", bytes), ("a.tgz", gzip.compress)])
def test_tars_joined_by_cat_are_read_to_the_end(tmp_path, name, pack):
    joined = saved(tmp_path / name, pack(samples(0, 1)) + pack(samples(2)))
    assert claims(joined) == ["0", "1", "2"]


@pytest.mark.parametrize("more", [0, 100, 512, 513, 1024, 1100])
def test_a_tar_that_is_cut_anywhere_is_refused(tmp_path, more):
    path = saved(tmp_path / "a.tar", samples(0, 1, 2)[: SAMPLE_BYTES + more])
    with pytest.raises(GroundnliError, match=r"cut short|unexpected end"):
        claims(path)


@pytest.mark.parametrize("damage", [b"X", bytes(tarfile.BLOCKSIZE)], ids=["a byte", "zeroed"])
def test_a_tar_with_a_damaged_header_is_refused(tmp_path, damage):
    content = bytearray(samples(0, 1, 2))
    content[SAMPLE_BYTES : SAMPLE_BYTES + len(damage)] = damage
    with pytest.raises(GroundnliError, match=r"header at byte [\d,]+ is damaged"):
        claims(saved(tmp_path / "a.tar", content))


@pytest.mark.parametrize("count", [2, 40])
@pytest.mark.parametrize("order", [("jpg", "txt"), ("txt", "jpg")])
def test_a_tar_whose_samples_lie_apart_is_refused(tmp_path, count, order):
    members = {f"{n}.{end}": "x" for end in order for n in range(count)}
    with pytest.raises(GroundnliError, match="must lie together"):
        claims(saved(tmp_path / "a.tar", packed(members)))


def test_a_samples_caption_is_its_txt_and_its_other_texts_can_be_chosen(tmp_path):
    members = {"0.de.txt": "rot", "0.mask.png": "mask", "0.jpg": "photo", "0.txt": "red"}
    path = saved(tmp_path / "a.tar", packed(members | {"1.jpg": "photo", "1.de.txt": "blau"}))
    assert claims(path) == ["red", ""]
    assert next(read_examples(path)).image == b"photo"
    row, place = next(ExampleFile(path, columns={"claim": "de.txt"}).claim_rows())
    assert row.record.members[place[0]] == "0.de.txt"
    of_old_results = input_of({"format": 1, "input": "a.tar"}, tmp_path / "r.jsonl")
    assert next(of_old_results.read()).claim == "rot"


def test_a_sample_with_two_texts_and_no_txt_names_both(tmp_path):
    path = saved(tmp_path / "a.tar", packed({"0.jpg": "x", "0.de.txt": "rot", "0.en.txt": "red"}))
    with pytest.raises(GroundnliError, match=r'"de\.txt" or "en\.txt"'):
        claims(path)


def test_photos_whose_names_differ_only_after_a_dot_are_an_error_row(tmp_path):
    members = {f"{stem}.{end}": stem for stem in ("a.1", "a.2", "b.1") for end in ("jpg", "txt")}
    merged, single = read_examples(saved(tmp_path / "a.tar", packed(members)))
    assert "2 photos" in merged.problem
    assert single.problem is None
    assert single.claim == "b.1"


def test_a_link_in_a_tar_is_read_as_the_file_that_it_points_at(tmp_path):
    path = saved(tmp_path / "a.tar", samples(0))
    links = {"1.jpg": "0.jpg", "1.txt": "0.txt", "2.jpg": "gone.jpg"}
    with tarfile.open(path, "a") as tar:
        for name, target in links.items():
            header = tarfile.TarInfo(name)
            header.type, header.linkname = tarfile.LNKTYPE, target
            tar.addfile(header)
    _, linked, dangling = read_examples(path)
    assert linked.claim == "0"
    assert linked.image == b"0"
    assert "2.jpg is a link to a file that is not in the tar" in dangling.problem


def shard(path, claim):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, f'{{"premise": "red", "claim": "{claim}"}}')


@pytest.mark.parametrize("pattern", ["{0..2}.jsonl", "{0..2}*", "{0..999999999}.jsonl"])
def test_a_missing_shard_of_a_range_is_named(tmp_path, pattern):
    for number in (0, 2):
        shard(tmp_path / f"{number}.jsonl", number)
    with pytest.raises(GroundnliError, match=r"/1\S+ (no such|matches no) file"):
        claims(tmp_path / pattern)


@pytest.mark.parametrize("pattern", ["", "*.jsonl"])
def test_a_shard_that_is_a_broken_link_is_named(tmp_path, pattern):
    shard(tmp_path / "0.jsonl", "a")
    (tmp_path / "1.jsonl").symlink_to("gone")
    with pytest.raises(GroundnliError, match=r"1\.jsonl: no such file"):
        claims(tmp_path / pattern)


@pytest.mark.parametrize("pattern", ["", "*/*.jsonl", "**/*.jsonl"])
def test_a_subfolder_that_cannot_be_listed_is_named(tmp_path, monkeypatch, pattern):
    def scandir(path, real=os.scandir):  # Permissions do not stop root.
        if isinstance(path, str | Path) and Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    for name in ("open", "locked"):
        shard(tmp_path / name / "0.jsonl", name)
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(GroundnliError, match=r"locked/? cannot be read: Permission denied"):
        claims(tmp_path / pattern)


def test_a_folder_with_two_kinds_of_shard_is_refused_unless_they_pair_up(tmp_path):
    saved(tmp_path / "0.tar", samples(0))
    shard(tmp_path / "0.jsonl", "its index")
    assert claims(tmp_path) == ["0"]
    shard(tmp_path / "more.jsonl", "more")
    with pytest.raises(GroundnliError, match=r"holds \.tar files, and also more\.jsonl"):
        claims(tmp_path)


def test_a_captioned_photo_does_not_hide_the_shards_beside_it(photos):
    write(photos / "red.txt", "red")
    saved(photos / "photos.tar", samples(0))
    assert claims(photos) == ["", "", "red"]
    saved(photos / "00000.tar", samples(0))
    with pytest.raises(GroundnliError, match=r"captioned photos, and also 00000\.tar"):
        claims(photos)


@pytest.mark.parametrize("pattern", ["in", "in/*"])
@pytest.mark.parametrize("results", ["in/r.jsonl", "in/r.parquet"])
def test_results_among_the_shards_are_not_a_shard(cli, word_judge, pattern, results):
    cli("check", "--input", shard(Path("in/0.jsonl"), "red"), "--output", results)
    Path(f"{results}.journal").unlink(missing_ok=True)
    assert claims(pattern) == ["red"]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["claim", "image"], ["a", "1.jpg"], ["b"], [], ["c"], ["d"], ["e", "2.jpg"]):
        book.active.append(row)
    book.active.merge_cells("B2:B5")
    book.active["A1048576"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    names = {e.claim: e.image_name for e in read_examples(tmp_path / "a.xlsx")}
    assert names == {"a": "1.jpg", "b": "1.jpg", "c": "1.jpg", "d": None, "e": "2.jpg"}
