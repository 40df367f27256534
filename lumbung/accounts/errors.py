from lumbung.errors import Refusal


class InvalidCredentials(Refusal, code=11001, status=401):
    """The sign-in name or the password is wrong."""


class InvalidTarget(Refusal, code=11002, status=400):
    """That is neither an e-mail address nor a mobile number."""


class AccountRestricted(Refusal, code=11003, status=403):
    """This account is restricted from doing that."""


class AccountDisabled(Refusal, code=11004, status=403):
    """This account is disabled."""


class OtpNotBound(Refusal, code=11005, status=403):
    """This needs an authenticator app. Bind one first."""


class OtpRequired(Refusal, code=11006, status=403):
    """This needs a code from your authenticator app."""


class InvalidOtp(Refusal, code=11007, status=403):
    """The authenticator code is wrong."""


class OtpAlreadyUsed(Refusal, code=11008, status=403):
    """That authenticator code has been used. Wait for the next one."""


class OtpAlreadyBound(Refusal, code=11009, status=409):
    """An authenticator app is already bound."""


class OtpNotGenerated(Refusal, code=11010, status=409):
    """Generate a secret before binding it."""


class OtpRecentlyCleared(Refusal, code=11011, status=403):
    """Withdrawals wait 24 hours after staff have cleared an authenticator."""
