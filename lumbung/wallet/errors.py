from lumbung.errors import Refusal


class TransferToSelf(Refusal, code=20101, status=400):
    """A transfer needs another user."""
