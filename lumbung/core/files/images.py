"""Every uploaded picture is decoded whole and written anew, so nothing but its pixels and their colours is kept."""

from typing import NamedTuple

from lumbung.core import confinement
from lumbung.core.budgets import Budget
from lumbung.core.errors import Fault, ServiceUnavailable
from lumbung.core.files import redrawing
from lumbung.core.files.errors import InvalidImage
from lumbung.core.files.redrawing import MEGAPIXELS_MAX, WEBP_MEGAPIXELS_MAX, Exit
from lumbung.core.files.stores import ObjectStore, new_key

MEMORY_BYTES_MAX = 2**30
# A small file can decode to 240 MB.
_DECODING = Budget("pictures", at_once=1, waiting=3, wait_seconds=20)


class Picture(NamedTuple):
    content: bytes
    extension: str


def store(files: ObjectStore, folder: str, content: bytes, side_max: int, extension: str = "") -> str:
    """Returns the key."""
    picture = cleaned(content, side_max, extension)
    key = new_key(folder, picture.extension)
    files.put(key, picture.content)
    return key


def cleaned(content: bytes, side_max: int, extension: str = "") -> Picture:
    """Upright, and without the metadata, which may say where a photo was taken. By default it keeps its format."""
    with _DECODING:
        status, output = confinement.run(
            redrawing.__name__, content, str(side_max), extension, memory_bytes=MEMORY_BYTES_MAX
        )
    if status:
        raise _failure(status)
    extension_line, _, picture = output.partition(b"\n")
    return Picture(picture, extension_line.decode())


def _failure(status: int) -> Exception:
    if status == confinement.TIMED_OUT:
        return ServiceUnavailable("The picture could not be read in time. Send it again.")
    if status == Exit.NOT_A_PICTURE:
        return InvalidImage()
    if status == Exit.TOO_MANY_PIXELS:
        return _too_many_pixels(MEGAPIXELS_MAX, "Send a smaller one.")
    if status == Exit.TOO_MANY_PIXELS_FOR_WEBP:
        return _too_many_pixels(WEBP_MEGAPIXELS_MAX, "Send it as JPEG or PNG.")
    if status == Exit.DAMAGED or status < 0:  # a signal: it crashed, or ran past its limits
        return InvalidImage("The picture is damaged or cut short. Send it again.")
    return Fault(f"The program that reads pictures could not start. It ended with status {status}.")


def _too_many_pixels(megapixels: int, advice: str) -> InvalidImage:
    return InvalidImage(f"The picture has more than {megapixels} megapixels. {advice}", max_pixels=megapixels * 10**6)
