from lumbung.errors import Refusal


class InvalidDelta(Refusal, code=16002, status=400):
    """The delta must not be zero, nor beyond 1,000,000 either way."""


class InvalidReason(Refusal, code=16003, status=400):
    """The reason is unknown, or reserved for the service."""


class PointsKeyConflict(Refusal, code=16004, status=400):
    """This idempotency_key was already used with another body."""


class NotAnAwarder(Refusal, code=16005, status=403):
    """This partner may read, but not write."""


class PartnerNotFound(Refusal, code=16006, status=404):
    """There is no such partner."""


class PartnerNameTaken(Refusal, code=16007, status=409):
    """There is already a partner with this name."""
