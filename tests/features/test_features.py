import shutil

import numpy as np

from groundnli.features.store import FeatureStore, as_features


def rows(*values):
    return as_features(pooled=np.array(values, dtype=float)[:, None].repeat(4, axis=1))


def test_features_are_keyed_by_content_and_extracted_once(cli, tiny, photos):
    extract = ["data", "features", "--images", photos, "--backbone", tiny.backbone, "--json"]
    assert cli(*extract).json["new"] == 3
    shutil.copy(photos / "red.png", photos / "copy.png")
    (photos / "broken.jpg").write_bytes(b"no picture")
    again = cli(*extract).json
    assert (again["photos"], again["new"], again["skipped"]) == (4, 0, 1)


def test_a_store_survives_a_write_that_was_cut_short(tmp_path):
    store = FeatureStore("maker", tmp_path)
    store.add(dict(zip("ab", rows(1, 2), strict=True)))
    for name, remains in {"rows.f16": b"\1\2\3", "keys.txt": b"hal"}.items():
        with (store.folder / name).open("ab") as file:
            file.write(remains)
    FeatureStore("maker", tmp_path).add({"c": rows(3)[0]})
    store = FeatureStore("maker", tmp_path)
    assert [store[key]["pooled"][0] for key in "abc"] == [1, 2, 3]
    assert (len(store), store["c"]["pooled"].dtype) == (3, np.float16)
    assert "a" not in FeatureStore("another maker", tmp_path)
