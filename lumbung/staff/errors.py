from lumbung.errors import Refusal


class ApprovalNotFound(Refusal, code=12001, status=404):
    """There is no such approval."""


class SelfApproval(Refusal, code=12002, status=403):
    """Another admin must approve your request."""


class ApprovalDecided(Refusal, code=12003, status=409):
    """This request has already been decided the other way."""


class UsernameTaken(Refusal, code=12004, status=409):
    """There is already an admin with this username."""
