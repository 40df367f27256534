"""A program that decodes the picture on its standard input and writes it anew. `images` runs it.

It starts for every picture, so it imports little.
"""

import math
import sys
from contextlib import closing
from enum import IntEnum
from io import BytesIO
from itertools import product
from typing import Any

from PIL import ExifTags, Image, ImageFile, ImageOps, JpegImagePlugin, UnidentifiedImageError

MEGAPIXELS_MAX = 60
WEBP_MEGAPIXELS_MAX = 16  # decoding WebP keeps four copies of the picture
REDUCED_SIDE_MAX = 4096
TILE_SIDE = 1024
PROFILE_BYTES_MAX = 10_000
_FORMATS = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP"}
# MPO is the JPEG that many phones write. Few browsers show HEIC.
_EXTENSIONS = {"JPEG": "jpg", "MPO": "jpg", "HEIF": "jpg", "PNG": "png", "WEBP": "webp"}


class Exit(IntEnum):
    NOT_A_PICTURE = 10
    DAMAGED = 11
    TOO_MANY_PIXELS = 12
    TOO_MANY_PIXELS_FOR_WEBP = 13


def main(side_max: str, extension: str = "") -> None:
    """Writes the extension, a line break and the picture."""
    import pi_heif  # type: ignore[import-untyped]  # only ever in this process

    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    try:
        sys.stdout.buffer.write(redraw(sys.stdin.buffer.read(), int(side_max), extension))
    except UnidentifiedImageError:
        sys.exit(Exit.NOT_A_PICTURE)
    except Image.DecompressionBombError:
        sys.exit(Exit.TOO_MANY_PIXELS)
    except Exception:  # the decoders' errors share no base class
        sys.exit(Exit.DAMAGED)


def redraw(content: bytes, side_max: int, extension: str) -> bytes:
    with _open(content) as image:
        image.verify()  # the checksums of a PNG, which decoding skips
    with closing(_open(content)) as image:
        extension = extension or _EXTENSIONS[image.format or ""]
        options = _encoder_options(image, extension)
        reduced = _reduced(image, min(3 * side_max, REDUCED_SIDE_MAX))
    reduced.thumbnail((side_max, side_max))
    ImageOps.exif_transpose(reduced, in_place=True)
    reduced.info.clear()
    reduced.save(written := BytesIO(), **options)
    return f"{extension}\n".encode() + written.getvalue()


def _open(content: bytes) -> ImageFile.ImageFile:
    """Judges a picture by its bytes, whatever the upload claims to be."""
    image = Image.open(BytesIO(content), formats=["JPEG", "PNG", "HEIF", "WEBP"])
    if image.width * image.height > MEGAPIXELS_MAX * 10**6:
        sys.exit(Exit.TOO_MANY_PIXELS)
    if image.width * image.height > WEBP_MEGAPIXELS_MAX * 10**6 and image.format == "WEBP":
        sys.exit(Exit.TOO_MANY_PIXELS_FOR_WEBP)
    return image


def _encoder_options(image: Image.Image, extension: str) -> dict[str, Any]:
    options: dict[str, Any] = {"format": _FORMATS[extension], "quality": 90}
    if isinstance(image, JpegImagePlugin.JpegImageFile) and extension == "jpg":
        # With its own tables a JPEG neither grows nor loses detail that it had.
        options |= {"quality": -1, "qtables": image.quantization, "subsampling": JpegImagePlugin.get_sampling(image)}
    profile = image.info.get("icc_profile") or b""
    if image.mode in ("RGB", "RGBA") and len(profile) <= PROFILE_BYTES_MAX:
        options["icc_profile"] = profile
    return options


def _reduced(image: Image.Image, side_max: int) -> Image.Image:
    """Still with its orientation. Tile by tile, since Pillow would first copy the whole picture."""
    factor = math.ceil(max(image.size) / side_max)
    image.draft(None, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    image.load()
    factor = math.ceil(max(image.size) / side_max)
    mode = "RGBA" if image.has_transparency_data and image.format != "HEIF" else "RGB"
    reduced = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    step = factor * max(1, TILE_SIDE // factor)
    for left, top in product(range(0, image.width, step), range(0, image.height, step)):
        tile = image.crop((left, top, min(left + step, image.width), min(top + step, image.height)))
        if tile.mode == "I;16":  # as some scanners write, which `convert` would turn white
            tile = tile.point(lambda level: level / 256)
        reduced.paste(tile.convert(mode).reduce(factor), (left // factor, top // factor))
    reduced.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return reduced


if __name__ == "__main__":
    main(*sys.argv[1:])
