"""Covers that staff upload. Unlike other stored objects they are public, at an address that does not expire."""

from lumbung.core.files import images
from lumbung.core.files.stores import ObjectStore

FOLDER = "drama-picture"
SIDE_MAX = 2560
NAME_PATTERN = r"^[0-9a-f]{32}\.(jpg|png|webp)$"


def store(files: ObjectStore, public_url: str, content: bytes) -> str:
    """Returns the picture's address."""
    return f"{public_url}/files/{images.store(files, FOLDER, content, SIDE_MAX)}"
