"""Reading 1.0's users into the work table, from which S1 to S4 then take what they need."""

from collections.abc import Iterator

from lumbung.accounts.sign_in.passwords import is_usable_legacy_hash
from lumbung.core import db
from migrate1to2 import source
from migrate1to2.connection import Row
from migrate1to2.identities import email_or_none, mobile_or_none
from migrate1to2.notes import Case, Entry
from migrate1to2.stages import chains
from migrate1to2.steps import Work

UNUSABLE_EMAIL = Case("S1", "users", "UNUSABLE_EMAIL", "The account is imported without this address.")
UNUSABLE_MOBILE = Case("S1", "users", "UNUSABLE_MOBILE", "The account is imported without this number.")
UNUSABLE_PASSWORD = Case("S1", "users", "UNUSABLE_PASSWORD", "Copied as it is, but no password will match it.")
UNUSABLE_DATE = Case("S1", "users", "UNUSABLE_CREATED_AT", "Imported as 1970-01-01.")
TERMINATED = Case("S1", "users", "TERMINATED", "Imported as closed, with no identity and no password.")
TERMINATED_WITH_MONEY = Case(
    "S1", "users", "TERMINATED_WITH_BALANCE", "Imported as open, so that its owner can reach the money."
)

_SHOWN_CHARACTERS_MAX = 80


def read_users(work: Work) -> None:
    noted: list[Entry] = []
    db.copy_rows(work.conn, "migration_users", _translate(work, noted))
    work.note(noted)


def _translate(work: Work, noted: list[Entry]) -> Iterator[Row]:
    """Rows in the order of the work table's columns."""
    keeps_hashes = not work.run.is_dry

    def note(case: Case, detail: str) -> None:
        noted.append((case, user_id, user_id, detail))

    for (
        user_id, type_code, status, nickname, avatar, typed_email, typed_mobile, password_hash, meta, verified_meta,
        balance, codes, level_code, highest_code, terminated, closed, created_at,
    ) in work.rows:  # fmt: skip
        if type_code == source.ADMIN_TYPE:
            continue
        if created_at is None:
            note(UNUSABLE_DATE, "created_at is not between 1970 and 3000")
        if closed:
            note(TERMINATED, "terminated in 1.0")
            typed_email = typed_mobile = password_hash = None
        elif terminated:
            note(TERMINATED_WITH_MONEY, f"balance {balance}")

        email = typed_email and email_or_none(typed_email)
        if typed_email and not email:
            note(UNUSABLE_EMAIL, typed_email[:_SHOWN_CHARACTERS_MAX])
        mobile = typed_mobile and mobile_or_none(typed_mobile)
        if typed_mobile and not mobile:
            note(UNUSABLE_MOBILE, typed_mobile[:_SHOWN_CHARACTERS_MAX])
        has_password = is_usable_legacy_hash(password_hash)
        if password_hash and not has_password:
            note(UNUSABLE_PASSWORD, "it is not a bcrypt hash")

        restrictions = None
        if meta or status != source.USER_ACTIVE:
            restrictions = [kind for bit, kind in source.RESTRICTION_BITS.items() if meta & bit]
            if status != source.USER_ACTIVE:
                restrictions.append("DISABLED")

        yield (
            user_id,
            created_at or "epoch",
            level_code,
            highest_code,
            terminated,
            closed,
            has_password,
            bool(verified_meta & source.EMAIL_VERIFIED_BIT),
            bool(verified_meta & source.MOBILE_VERIFIED_BIT),
            email,
            mobile,
            source.USER_TYPES[type_code],
            balance,
            restrictions,
            chains.decode(user_id, codes, noted) if codes else "{}",
            nickname,
            avatar,
            password_hash if keeps_hashes else None,
        )
