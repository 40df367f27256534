from lumbung.core.errors import Refusal


class LinkExpired(Refusal, code=15101, status=403):
    """This link is not valid, or no longer."""


class InvalidImage(Refusal, code=15102, status=400):
    """That is not a JPEG, PNG, WebP or HEIC picture, or it is cut short."""
