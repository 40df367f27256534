"""Staff see a photo only without its metadata, which may say where it was taken."""

from lumbung.core.errors import NotFound
from lumbung.core.files import images
from lumbung.core.files.errors import InvalidImage
from lumbung.core.files.stores import ObjectStore

SIDE_MAX = 4096  # a 12-megapixel photo keeps its size
_CLEANED = "kyc/cleaned"  # release 0.1.0 stored photos as they came, directly under kyc/


def store(files: ObjectStore, content: bytes) -> str:
    return images.store(files, _CLEANED, content, SIDE_MAX)


def link(files: ObjectStore, photo: str | None) -> str | None:
    """None if it is lost or damaged. It may decode the photo, so call it outside a transaction."""
    if not photo or not photo.startswith("kyc/"):
        return photo  # an imported record keeps its 1.0 address
    key = f"{_CLEANED}/{photo.rpartition('/')[2]}"
    try:
        if key != photo:
            _copy_once(files, photo, key)
    except (InvalidImage, NotFound):
        return None
    return files.link(key)


def _copy_once(files: ObjectStore, original: str, key: str) -> None:
    try:
        files.get(key)
    except NotFound:
        files.put(key, images.cleaned(files.get(original), SIDE_MAX).content)
