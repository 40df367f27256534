from lumbung.core.errors import Refusal, VersionConflict


class ProductNotFound(Refusal, code=24001, status=404):
    """There is no such product."""


class ProductChanged(VersionConflict, code=24002, status=409):
    """The product has changed since you read it. Look at it again."""


class OrderTooLarge(Refusal, code=24003, status=400):
    """The principal and its yield would pass the largest amount that the books can hold."""
