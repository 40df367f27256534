from lumbung.core.errors import Refusal


class ApprovalNotFound(Refusal, code=12001, status=404):
    """There is no such approval."""


class SelfApproval(Refusal, code=12002, status=403):
    """Another admin must approve your request."""


class ApprovalDecided(Refusal, code=12003, status=409):
    """This request has already been decided the other way."""


class UsernameTaken(Refusal, code=12004, status=409):
    """There is already an admin with this username."""


class RequesterRevoked(Refusal, code=12005, status=409):
    """The admin who asked for this may no longer do it. Reject it, and ask again."""


class AdminNotFound(Refusal, code=12006, status=404):
    """There is no such admin."""


class RoleNotFound(Refusal, code=12007, status=404):
    """There is no such role."""


class RoleFixed(Refusal, code=12008, status=409):
    """The role OWNER cannot be changed."""


class RoleInUse(Refusal, code=12009, status=409):
    """An admin still has this role."""


class InvalidScope(Refusal, code=12010, status=400):
    """A data scope must be the id of an agent or a salesman."""


class FirstAdminsExist(Refusal, code=12011, status=409):
    """Two admins can manage staff already. Any further one needs their approval."""


class OwnAccount(Refusal, code=12012, status=403):
    """Another admin must do this to your account."""


class RoleNameTaken(Refusal, code=12013, status=409):
    """There is already a role with this name."""


class NothingToChange(Refusal, code=12014, status=409):
    """This is how it is already, so there is nothing to approve."""
