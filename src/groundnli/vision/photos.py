"""The one loader that every photo goes through."""

import hashlib
import io
import warnings
from os import PathLike, fspath
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from groundnli.core.errors import PhotoError, first_line
from groundnli.core.examples import Photo
from groundnli.core.limits import MAX_PHOTO_BYTES, MAX_PHOTO_PIXELS

# Pillow would hand EPS to Ghostscript, so the formats that it may try are listed.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "PPM")
_TOO_MANY_PIXELS = f"has more than the limit of {MAX_PHOTO_PIXELS:,} pixels"


def open_photo(photo: Photo) -> Image.Image:
    """An upright RGB copy of a photo given as a path, as bytes or as a PIL image."""
    name = fspath(photo) if isinstance(photo, str | PathLike) else "the photo"
    try:
        with warnings.catch_warnings():
            # Pillow warns of odd metadata, and of large pictures, which have their own limit.
            warnings.simplefilter("ignore")
            if not isinstance(photo, Image.Image):
                photo = Image.open(io.BytesIO(_read(photo)), formats=_FORMATS)
            if photo.width * photo.height > MAX_PHOTO_PIXELS:
                raise Image.DecompressionBombError
            photo.load()
            return _to_rgb(ImageOps.exif_transpose(photo))
    except Image.DecompressionBombError:
        raise PhotoError(f"{name}: {_TOO_MANY_PIXELS}") from None
    except UnidentifiedImageError:
        raise PhotoError(f"{name}: not a picture in a known format") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise PhotoError(f"{name}: the picture is damaged ({first_line(error)})") from None


def photo_digest(photo: Photo) -> str:
    """Names a photo by its content, whatever its file is called."""
    if isinstance(photo, Image.Image):
        pixels = open_photo(photo)
        return hashlib.sha256(repr(pixels.size).encode() + pixels.tobytes()).hexdigest()
    return hashlib.sha256(_read(photo)).hexdigest()


def photo_problem(photo: Photo) -> str | None:
    try:
        open_photo(photo)
    except PhotoError as error:
        return str(error)
    return None


def as_jpeg(photo: Photo, longest_side: int) -> bytes:
    """A copy that any browser shows, with none of the original's metadata."""
    picture, content = open_photo(photo), io.BytesIO()
    picture.thumbnail((longest_side, longest_side))
    picture.info.clear()
    picture.save(content, "JPEG", quality=85)
    return content.getvalue()


def blank_photo() -> bytes:
    content = io.BytesIO()
    Image.new("RGB", (224, 224), "grey").save(content, "PNG")
    return content.getvalue()


def photos_in(folder: Path) -> list[Path]:
    """The pictures in a folder and its subfolders, known by their extensions."""
    if not folder.is_dir():
        raise PhotoError(f"{folder}: no such folder.")
    extensions = {end for end, kind in Image.registered_extensions().items() if kind in _FORMATS}
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in extensions)


def _read(photo: str | PathLike[str] | bytes) -> bytes:
    if isinstance(photo, bytes):
        name, content = "the photo", photo
    else:
        name = fspath(photo)
        if "://" in name:
            raise PhotoError(f"{name}: a URL is not fetched. Download the photo and name the file")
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


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit values to white.
        picture = Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
