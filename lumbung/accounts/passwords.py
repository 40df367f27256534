"""Argon2id for every password set here; bcrypt only to check those that came from 1.0."""

import re
from functools import cache
from threading import BoundedSemaphore

import bcrypt
from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

# OWASP's first recommended setting.
_ARGON2 = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
# A burst of sign-ins must not take all the memory and every core.
_HASHING_SLOTS = BoundedSemaphore(4)

_BCRYPT = re.compile(r"\$2[abxy]\$(?P<cost>0[4-9]|[12]\d|3[01])\$(?P<salt>[./A-Za-z0-9]{22})(?P<sum>[./A-Za-z0-9]{31})")
_BCRYPT_ALPHABET = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_BCRYPT_BYTES_MAX = 72


def hash_password(password: str) -> str:
    with _HASHING_SLOTS:
        return _ARGON2.hash(password)


def password_matches(password: str, stored_hash: str | None) -> bool:
    """With no usable hash it still does a hash's work, so the time does not tell whether an account exists."""
    stored_hash = (stored_hash or "").strip()
    with _HASHING_SLOTS:
        if legacy := _BCRYPT.fullmatch(stored_hash):
            # Other implementations cut long passwords silently, and ignore the bits that pad the salt and the sum.
            canonical = f"$2b${legacy['cost']}${_zero_padding(legacy['salt'], 4)}{_zero_padding(legacy['sum'], 2)}"
            return bcrypt.checkpw(password.encode()[:_BCRYPT_BYTES_MAX], canonical.encode())
        usable = stored_hash.startswith("$argon2") and stored_hash.isascii()
        try:
            return _ARGON2.verify(stored_hash if usable else _decoy_hash(), password) and usable
        except (VerificationError, InvalidHashError):
            return False


def is_usable_legacy_hash(stored_hash: str | None) -> bool:
    return _BCRYPT.fullmatch((stored_hash or "").strip()) is not None


def needs_upgrade(stored_hash: str) -> bool:
    return is_usable_legacy_hash(stored_hash) or _ARGON2.check_needs_rehash(stored_hash)


def _zero_padding(encoded: str, padding_bits: int) -> str:
    return encoded[:-1] + _BCRYPT_ALPHABET[_BCRYPT_ALPHABET.index(encoded[-1]) >> padding_bits << padding_bits]


@cache
def _decoy_hash() -> str:
    return _ARGON2.hash("")
