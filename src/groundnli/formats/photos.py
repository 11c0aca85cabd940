"""The one loader that every photo goes through."""

import hashlib
import io
import warnings
from os import PathLike, fspath
from pathlib import Path

from PIL import ExifTags, Image, UnidentifiedImageError

from groundnli.core.arrays import as_picture, is_array
from groundnli.core.errors import PhotoError, first_line, needing_extra
from groundnli.core.examples import Photo
from groundnli.core.limits import MAX_PHOTO_BYTES, MAX_PHOTO_PIXELS

# Pillow would hand EPS to Ghostscript, so the formats that it may try are listed.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "PPM")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_MANY_PIXELS = f"has more than the limit of {MAX_PHOTO_PIXELS:,} pixels"


def open_photo(photo: Photo, enough: int | None = None) -> Image.Image:
    """An upright RGB copy of a photo given as a path, bytes, a PIL image or an array.

    A JPEG is decoded at a smaller scale if both of its sides then still have `enough` pixels.
    """
    photo = as_picture(photo) if is_array(photo) else photo
    name = fspath(photo) if isinstance(photo, str | PathLike) else "the photo"
    try:
        with warnings.catch_warnings():
            # Pillow warns of odd metadata, and of large pictures, which have their own limit.
            warnings.simplefilter("ignore")
            picture = photo if isinstance(photo, Image.Image) else _opened(_read(photo), name)
            if picture.width * picture.height > MAX_PHOTO_PIXELS:
                raise Image.DecompressionBombError
            if enough and picture is not photo:
                picture.draft(None, (enough, enough))
            picture.load()
            return _to_rgb(_upright(picture))
    except Image.DecompressionBombError:
        raise PhotoError(f"{name}: {_TOO_MANY_PIXELS}") from None
    except UnidentifiedImageError:
        raise PhotoError(f"{name}: not a picture in a known format") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise PhotoError(f"{name}: the picture is damaged ({first_line(error)})") from None


def photo_digest(photo: Photo) -> str:
    """Names a photo by its content, whatever its file is called."""
    if isinstance(photo, Image.Image):
        pixels = open_photo(photo)
        return hashlib.sha256(repr(pixels.size).encode() + pixels.tobytes()).hexdigest()
    return hashlib.sha256(_read(photo)).hexdigest()


def photo_problem(photo: Photo) -> str | None:
    try:
        open_photo(photo, enough=1)
    except PhotoError as error:
        return str(error)
    return None


def as_jpeg(photo: Photo, longest_side: int) -> bytes:
    """A copy that any browser shows, with none of the original's metadata."""
    picture, content = open_photo(photo, longest_side), io.BytesIO()
    picture.thumbnail((longest_side, longest_side))
    picture.info.clear()
    picture.save(content, "JPEG", quality=85)
    return content.getvalue()


def blank_photo() -> bytes:
    content = io.BytesIO()
    Image.new("RGB", (224, 224), "grey").save(content, "PNG")
    return content.getvalue()


def _read(photo: str | PathLike[str] | bytes) -> bytes:
    if isinstance(photo, bytes):
        name, content = "the photo", photo
    else:
        name = fspath(photo)
        if "://" in name:
            raise PhotoError(
                f"{name}: a URL is not fetched. Download the photos first, as with img2dataset"
            )
        try:
            with Path(name).open("rb") as file:
                content = file.read(MAX_PHOTO_BYTES + 1)
        except FileNotFoundError:
            raise PhotoError(f"{name}: no such file") from None
        except (OSError, ValueError) as error:
            raise PhotoError(f"{name}: {getattr(error, 'strerror', error)}") from None
    if len(content) > MAX_PHOTO_BYTES:
        raise PhotoError(f"{name}: is larger than the limit of {MAX_PHOTO_BYTES:,} bytes")
    return content


def _opened(content: bytes, name: str) -> Image.Image:
    try:
        return Image.open(io.BytesIO(content), formats=_FORMATS)
    except UnidentifiedImageError:
        if content[4:8] != b"ftyp":
            raise
    with needing_extra("heic", f"{name}: HEIC", PhotoError):
        from pillow_heif import register_heif_opener
    register_heif_opener()
    return Image.open(io.BytesIO(content), formats=["HEIF"])


def _upright(picture: Image.Image) -> Image.Image:
    """Pillow's own way writes the EXIF anew, which fails if any other tag is mistyped."""
    try:
        turn = _TURNS.get(int(picture.getexif().get(ExifTags.Base.Orientation, 1)))
    except Exception:  # Junk in EXIF raises all sorts, and says nothing about the pixels.
        return picture
    upright = picture.copy() if turn is None else picture.transpose(turn)
    for name in ("exif", "xmp", "XML:com.adobe.xmp", "Raw profile type exif"):
        upright.info.pop(name, None)  # Or opening it again would turn it again.
    return upright


def _to_eight_bits(picture: Image.Image) -> Image.Image:
    """A file seldom says how many of its bits it uses, so its brightest value has to."""
    import numpy as np

    values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
    values = values - (values.min() if values.min() < -0.25 else 0)
    top = float(values.max())
    whites = (*([1] if picture.mode == "F" else []), 255, 1023, 4095, 65535)
    white = next((white for white in whites if top <= white * 1.01), top)
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode[0] in "IF":
        picture = _to_eight_bits(picture)
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
