"""The names of fields and choices, as a person would say them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum

_CHANNELS = "AstraPay BCA BNI BRI BSI CIMB DANA GoPay JeniusPay LinkAja Mandiri OVO Permata QRIS ShopeePay"
_SPELLINGS = {
    **{name.lower(): name for name in ("KYC", "SMS", "KTP", "KITAS", "SIM", "VIP", "VOD", "URL", "COIN", "CONSUME")},
    **{name.lower(): name for name in _CHANNELS.split()},
    "whatsapp": "WhatsApp",
    "topup": "top-up",
    "email": "e-mail",
    "otp": "authenticator",
    "idr": "in rupiah",
    "max": "maximum",
    "min": "minimum",
    "no": "number",
    "sha256": "SHA-256",
}
_LABELS = {
    "all": "Every open vault",
    "at": "Time",
    "available_after": "Available after",
    "available_delta": "Available",
    "below_user_id": "Below user",
    "biz_type": "What",
    "default_rate": "Default rate a day",
    "delta": "Change",
    "entry_ids": "Entries",
    "fee_ratio": "Fee",
    "first_ratio": "First part",
    "frozen_delta": "Frozen",
    "id": "Id",
    "inviter_ids": "Inviters, nearest first",
    "max_rate": "Highest rate a day",
    "min_rate": "First day's rate",
    "otp_bound": "Has authenticator",
    "query": "Search",
    "ratio": "Coverage",
    "scope_user_id": "Sees only users below",
    "since": "From",
    "step_ratio": "Each later part",
    "target": "Number or e-mail",
    "until": "To",
    "vault_ids": "Vault numbers",
}
_CHOICES = {
    "KYC_UNDONE": "KYC pass undone",
    "NO_INVITING": "No inviting",
    "NO_TOPUP": "No top-ups",
    "NO_WITHDRAWAL": "No withdrawals",
    "REVIEW": "In review",
    "SUSPENDED": "In suspense",
    "WAIT": "Not started",
    "WAITING_FUNDS": "Waiting for funds",
    "WITHDRAWAL_UNSENT": "Withdrawal not yet sent",
}
_HINTS = {
    "first_ratio": "Of the whole vault.",
    "step_ratio": "Of the whole vault.",
    "vault_ids": "One on each line, as in the list's CSV. For a single vault, use the button on its own page.",
    "scope_user_id": "An agent or a salesman. Empty means every user.",
    "event_types": "With none ticked, it gets every event.",
    "password": "At least 12 characters.",
    "new_password": "At least 12 characters.",
}
# For a text that does not fit its pattern, by the last known name in its path.
_SHAPES = {
    "url": "Write a whole web address that begins with https:// and has no spaces.",
    "aliases": "Use up to 32 letters, digits, hyphens and underscores.",
    "color": "Write # and six digits or letters from A to F.",
    "slug": "Use up to 50 small letters, digits and hyphens.",
    "test_targets": "Write six digits.",
    "text": "It must contain {code}, which stands for the code.",
    "username": "Use up to 100 letters, digits and the signs . @ + - _ with no spaces.",
    "work_id": "Write its number, in digits only.",
}
# The field that a refusal goes beside, if the form has it.
_REFUSALS = {
    "amount": "CASH_INSUFFICIENT RESERVE_INSUFFICIENT SHORTFALL_SMALLER",
    "code": "INVALID_OTP OTP_ALREADY_USED",
    "delta": "INVALID_DELTA",
    "entry_id": "ALREADY_REVERSED ENTRY_NOT_FOUND NOT_REVERSIBLE",
    "episode_no": "EPISODE_NUMBER_TAKEN",
    "min_level": "TIERS_OVERLAP",
    "name": "PARTNER_NAME_TAKEN",
    "old_password": "WRONG_PASSWORD",
    "roles": "ROLE_NOT_FOUND",
    "scope_user_id": "INVALID_SCOPE",
    "target": "IDENTITY_TAKEN INVALID_TARGET",
    "url": "WEBHOOK_TARGET_REFUSED",
    "user_id": "USER_NOT_FOUND",
    "username": "USERNAME_TAKEN",
    "vault_id": "VAULT_NOT_FOUND",
}
_PAIR_LABELS = {
    "aliases": ("Invite code", "User"),
    "test_targets": ("Number or e-mail", "Code"),
    "titles": ("Language", "Title"),
    "descriptions": ("Language", "Description"),
    "covers": ("Language", "Cover"),
    "banner_covers": ("Language", "Banner"),
}
# Offered in forms, which start with the first. Any other tag may be typed.
LANGUAGES = {
    "id": "Indonesian",
    "en": "English",
    "zh": "Chinese",
    "ms": "Malay",
    "ko": "Korean",
    "ja": "Japanese",
    "th": "Thai",
}
_DELIVERY_OUTCOMES = {
    "PENDING": "It is on its way.",
    "DELIVERED": "The provider says that it reached the phone.",
    "SENT": "The provider took it and gave no receipt. An e-mail may be in the spam folder.",
    "USED": "It arrived.",
    "FAILED": "It did not arrive: no channel could deliver it.",
    "UNKNOWN": "The provider did not say whether it took it, so it was not sent again.",
    "EXPIRED": "It expired before it could be delivered.",
    "REPLACED": "A newer code replaced it before it was delivered.",
    "TEST": "This is a test number, so nothing was sent.",
    "WITHHELD": "Nothing was sent: no user has verified it, and its country or the overall cap ruled it out.",
}
_GAPS = {
    "PROVIDER": "The provider holds less than the books say",
    "BANK": "The bank holds less than the books say",
    "BANK_UNPROVEN": "Waiting for a reading from the bank",
}
_TONES = {
    "good": "ACTIVE APPLIED APPROVED CREDITED DELIVERED DONE EFFECTIVE MATCHED ON_SALE PAID PASSED PUBLISHED READY "
    "SUCCEEDED USED",
    "waiting": "ACCEPTED AWAITING_APPROVAL PENDING PREVIEWING QUEUED REFUNDING REVIEW RUNNING SENDING SENT SUBMITTING "
    "SUSPENDED TRANSCODING UNCONFIRMED UNKNOWN UPLOADING WAIT WAITING_FUNDS WARNING",
    "bad": "ACTIVITY_FAILING AMOUNT_DIFFERS BLOCKED BLOCKER DIFFERENCE DISABLED FAILED ONLY_OURS ONLY_THEIRS REJECTED "
    "REVERSED TURNED_AWAY WORKFLOW_FAILING",
}
_TONE_OF = {value: tone for tone, values in _TONES.items() for value in values.split()}
_SNAKE_CASE = re.compile(r"`?\b[a-z]+(_[a-z]+)+\b`?")
_CONSTANT = re.compile(r"\b(?!LUMBUNG_)[A-Z]+(_[A-Z]+)+\b")


def label(name: str) -> str:
    """For a column or a fact, where "User" reads better than "User id"."""
    return _LABELS.get(name) or _spoken(re.sub(r"_(at|id|idr)$|_id(?=s$)", "", name))


def field_label(name: str) -> str:
    return _LABELS.get(name) or _spoken(name)


def key(name: str) -> str:
    """A mapping's key: a choice, or something like a language's code."""
    return choice(name) if isinstance(name, Enum) else name


def path(names: Sequence[str]) -> str:
    return " / ".join(map(label, names))


def delivery_outcome(status: str) -> str:
    return _DELIVERY_OUTCOMES[status]


def gap(cause: str) -> str:
    return _GAPS[cause]


def choice(value: str) -> str:
    return _CHOICES.get(value) or _spoken(value)


def subject(text: str) -> str:
    """A `kind:key` that has no name."""
    kind, _, rest = text.partition(":")
    return f"{_spoken(kind)} {rest}".strip()


def channel(code: str) -> str:
    """A bank that is not known here keeps its capitals, as most are initials."""
    return " ".join(_SPELLINGS.get(word.lower(), word) for word in code.removeprefix("ID_").split("_"))


def in_percent(text: str) -> str:
    """What is said of a share, which the API takes as a part of 1."""
    return re.sub(r"\b[01](\.[0-9]+)?\b", lambda found: f"{(Decimal(found[0]) * 100).normalize():f}%", text)


def tone(value: str) -> str:
    return _TONE_OF.get(value, "plain")


def hint(name: str, description: str) -> str:
    return sentence(re.sub("^[Nn]ull", "Empty", description)).replace("`", "") if description else _HINTS.get(name, "")


def pair_labels(name: str) -> tuple[str, str]:
    return _PAIR_LABELS.get(name, ("Language (id, en)", "Text"))


def field_refused(refusal: str) -> str:
    return next((name for name, refusals in _REFUSALS.items() if refusal in refusals.split()), "")


def shape_advice(path: str) -> str:
    known = (_SHAPES[name] for name in reversed(path.split(".")) if name in _SHAPES)
    return next(known, "It has a character that is not allowed here, or is too short or too long.")


def yes_or_no(value: bool) -> str:
    return "Yes" if value else "No"


def sentence(message: str) -> str:
    """A message that was written for a program's author, with its fields named as the form names them."""
    text = _SNAKE_CASE.sub(lambda found: field_label(found[0].strip("`")).lower(), message)
    text = _CONSTANT.sub(lambda found: f"“{choice(found[0])}”", text)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


def _spoken(name: str) -> str:
    text = " ".join(_SPELLINGS.get(word, word) for word in re.split(r"[_.]", name.lower()))
    return text[:1].upper() + text[1:]
