import io

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from groundnli.core.errors import PhotoError
from groundnli.formats import photos
from groundnli.formats.photos import open_photo, photo_digest


def encoded(picture, kind="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def test_a_rotated_photo_is_set_upright(pagoda):
    upright = open_photo(pagoda)
    exif = Image.Exif()
    exif[0x0112] = 6
    on_its_side = upright.transpose(Image.Transpose.ROTATE_90)
    assert open_photo(encoded(on_its_side, exif=exif)).tobytes() == upright.tobytes()


@pytest.mark.parametrize(
    ("picture", "pixel"),
    [
        (Image.new("RGBA", (1, 1), (9, 9, 9, 0)), (255, 255, 255)),
        (Image.fromarray(np.full((2, 2), 128 * 257, np.uint16)), (128, 128, 128)),
        (Image.new("L", (2, 2), 7), (7, 7, 7)),
    ],
)
def test_every_mode_becomes_the_rgb_that_a_viewer_shows(picture, pixel):
    mode = picture.mode
    assert open_photo(encoded(picture)).getpixel((0, 0)) == pixel
    assert open_photo(picture).getpixel((0, 0)) == pixel
    assert picture.mode == mode


def test_bad_photos_are_refused_by_name(tmp_path, pagoda, monkeypatch):
    (tmp_path / "half.jpg").write_bytes(pagoda.read_bytes()[:50_000])
    (tmp_path / "text.jpg").write_text("hello")
    monkeypatch.setattr(photos, "MAX_PHOTO_PIXELS", 300_000)
    Image.new("1", (600, 600)).save(tmp_path / "huge.png")
    for photo, cause in {
        tmp_path / "half.jpg": "damaged",
        tmp_path / "text.jpg": "not a picture",
        tmp_path / "none.jpg": "no such file",
        tmp_path / "huge.png": "limit",
        tmp_path: "directory",
        "http://localhost/a.jpg": "URL",
    }.items():
        with pytest.raises(PhotoError, match=f"^{photo}: .*{cause}"):
            open_photo(photo)


def test_a_digest_follows_the_content(pagoda, flower):
    assert photo_digest(pagoda) == photo_digest(pagoda.read_bytes()) != photo_digest(flower)


def saved_as_heic(picture):
    buffer = io.BytesIO()
    pillow_heif.from_pillow(picture).save(buffer, quality=95)
    return buffer.getvalue()


def with_a_second_frame(picture):
    return encoded(picture, "GIF", save_all=True, append_images=[Image.new("RGB", picture.size)])


SAVED = {
    "junk EXIF": lambda p: encoded(p, "JPEG", quality=98, exif=b"Exif\0\0II*\0\xff\xff junk"),
    "junk EXIF in a PNG": lambda p: encoded(p, exif=b"junk that is no TIFF"),
    "CMYK": lambda p: encoded(p.convert("CMYK"), "JPEG", quality=98),
    "palette": lambda p: encoded(p.quantize()),
    "WebP": lambda p: encoded(p, "WEBP", lossless=True),
    "AVIF": lambda p: encoded(p, "AVIF", quality=95),
    "HEIC": saved_as_heic,
    "TIFF": lambda p: encoded(p, "TIFF"),
    "GIF": with_a_second_frame,
}


@pytest.mark.parametrize("form", SAVED)
def test_a_photo_in_any_form_and_under_any_name_is_its_plain_copy(tmp_path, flower, form):
    plain = open_photo(flower).resize((160, 108))
    file = tmp_path / "fleur d'\N{LATIN SMALL LETTER E WITH ACUTE}te 1.png"
    file.write_bytes(SAVED[form](plain))
    assert np.abs(np.asarray(open_photo(file), float) - np.asarray(plain)).mean() < 3


def test_a_phone_photo_is_decoded_small_and_half_of_one_is_still_an_error(pagoda):
    large = encoded(open_photo(pagoda).resize((8192, 6144), Image.Resampling.NEAREST), "JPEG")
    assert open_photo(large, enough=2048).size == (4096, 3072)
    assert "damaged" in photos.photo_problem(large[: len(large) // 2])
