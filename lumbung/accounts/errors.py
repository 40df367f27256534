from lumbung.core.errors import Refusal
from lumbung.core.records import UnixTime


class InvalidCredentials(Refusal, code=11001, status=401):
    """The sign-in name or the password is wrong."""


class AccountRestricted(Refusal, code=11003, status=403, expires_at=UnixTime):
    """This account is restricted from doing that."""


class AccountDisabled(Refusal, code=11004, status=403, expires_at=UnixTime):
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


class IdentityTaken(Refusal, code=11012, status=409):
    """That address or number belongs to an account already."""


class InvalidInviteCode(Refusal, code=11013, status=400):
    """That invite code does not work. Correct it, or leave it out."""


class WrongPassword(Refusal, code=11014, status=403):
    """The password is wrong."""


class AccountNotEmpty(Refusal, code=11015, status=409):
    """The account still holds money, or has something under way."""


class AccountNotActive(Refusal, code=11016, status=409):
    """That account is closed, or its import has not finished."""


class BlockNeedsRenewal(Refusal, code=11017, status=409):
    """A block on this user ended in the last 30 days. Two admins must renew the withdrawal block first."""


class NotDisabled(Refusal, code=11018, status=409):
    """The account is not disabled, so there is nothing to renew."""


class AttachmentOpen(Refusal, code=11030, status=409):
    """Staff have attached an address or number to this account. It must be confirmed or cancelled first."""


class AttachmentNotFound(Refusal, code=11031, status=404):
    """No address or number that staff attached is waiting for that."""


class AccountGuarded(Refusal, code=11032, status=403):
    """After staff attach an address or number, money can leave only to a payout account that was used before."""


class NotAnOldIdentity(Refusal, code=11033, status=403):
    """Only an address or number that this account had verified before the attachment can confirm it."""


class PasswordRequired(Refusal, code=11040, status=403):
    """This needs your password, since this sign-in has not given it in the last ten minutes."""


class OnProbation(Refusal, code=11041, status=403):
    """This waits for 24 hours after a password reset or a sign-in by code. Until then, at most 100 COIN can leave."""


class AccountFrozen(Refusal, code=11042, status=403):
    """You have frozen this account. Your password lifts that."""


class SignInNotFound(Refusal, code=11043, status=404):
    """There is no such sign-in. It may have ended."""


class InviterCycle(Refusal, code=11044, status=409):
    """This inviter is the user, or someone below them. Correct that person's inviter first."""
