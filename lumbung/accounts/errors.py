from lumbung.errors import Refusal


class InvalidCredentials(Refusal, code=11001, status=401):
    """The sign-in name or the password is wrong."""


class InvalidTarget(Refusal, code=11002, status=400):
    """That is neither an e-mail address nor a mobile number."""


class AccountRestricted(Refusal, code=11003, status=403):
    """This account is restricted from doing that."""


class AccountDisabled(Refusal, code=11004, status=403):
    """This account is disabled."""
