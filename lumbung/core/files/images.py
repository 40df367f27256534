"""Every uploaded picture is decoded whole and written anew, so nothing but its pixels and their colours is kept."""

import subprocess
import sys
from typing import NamedTuple

from lumbung.core.budgets import Budget
from lumbung.core.errors import Fault, ServiceUnavailable
from lumbung.core.files import redrawing
from lumbung.core.files.errors import InvalidImage
from lumbung.core.files.redrawing import MEGAPIXELS_MAX, WEBP_MEGAPIXELS_MAX, Exit
from lumbung.core.files.stores import ObjectStore, new_key

TIMEOUT_SECONDS = 60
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
    # In a process of its own, since a damaged HEIC can crash its decoder, and a thread cannot be given a deadline.
    command = [sys.executable, "-P", redrawing.__file__, str(side_max), extension]
    try:
        with _DECODING:
            ended = subprocess.run(command, input=content, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise ServiceUnavailable("The picture could not be read in time. Send it again.") from None
    if ended.returncode:
        raise _failure(ended.returncode)
    extension_line, _, picture = ended.stdout.partition(b"\n")
    return Picture(picture, extension_line.decode())


def _failure(status: int) -> Exception:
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
