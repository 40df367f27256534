from lumbung.core import refs
from lumbung.core.errors import Refusal


class ResourceNotFound(Refusal, code=17001, status=404):
    """There is no such resource."""


class ResourceGroupNotFound(Refusal, code=17002, status=404):
    """There is no such resource group."""


class WrongResourceType(Refusal, code=17003, status=400, resource_id=refs.Resource[int]):
    """The resource is not of the type that this place needs."""


class RewardNotFound(Refusal, code=17004, status=404):
    """There is no such reward."""


class ResourceInactive(Refusal, code=17005, status=409, resource_id=refs.Resource[int]):
    """The resource is not active."""
