"""Argon2id for every password set here; bcrypt only to check those that came from 1.0."""

import unicodedata
from functools import cache, partial
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import Field

from lumbung.accounts.sign_in import old_hashes
from lumbung.core.budgets import Budget
from lumbung.core.meanings import Format

# OWASP's first recommended setting.
_ARGON2 = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
# A burst of sign-ins must not take all the memory and every core.
_HASHING = Budget("hashing", at_once=2, waiting=6, wait_seconds=10)

# The types of a request's `password`. One that 1.0 accepted may be shorter than a new one.
Password = Annotated[str, Field(max_length=1024), Format.PASSWORD]
NewPassword = Annotated[str, Field(min_length=8, max_length=1024)]


def hash_password(password: str) -> str:
    return _HASHING.run(partial(_ARGON2.hash, unicodedata.normalize("NFKC", password)))


def password_matches(password: str, stored_hash: str | None) -> bool:
    """With no usable hash it still does a hash's work, so the time does not tell whether an account exists."""
    # Keyboards spell an accent in two ways. A new hash is of NFKC; an older one is of whatever was typed then.
    spellings = [unicodedata.normalize(form, password) for form in ("NFKC", "NFC", "NFD")]
    stored = (stored_hash or "").strip()
    return _HASHING.run(lambda: any(_matches(each, stored) for each in dict.fromkeys([*spellings, password])))


def _matches(password: str, stored_hash: str) -> bool:
    if old_hashes.is_bcrypt(stored_hash):
        return old_hashes.bcrypt_matches(password, stored_hash)
    usable = stored_hash.startswith("$argon2") and stored_hash.isascii()
    try:
        return _ARGON2.verify(stored_hash if usable else _decoy_hash(), password) and usable
    except (VerificationError, InvalidHashError):
        return False


def is_usable_legacy_hash(stored_hash: str | None) -> bool:
    return old_hashes.is_bcrypt((stored_hash or "").strip())


def needs_upgrade(stored_hash: str) -> bool:
    return is_usable_legacy_hash(stored_hash) or _ARGON2.check_needs_rehash(stored_hash)


@cache
def _decoy_hash() -> str:
    return _ARGON2.hash("")
