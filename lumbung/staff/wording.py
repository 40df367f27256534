"""Names and amounts, for the sentences that an approver reads."""

from collections.abc import Iterable
from decimal import Decimal

from sqlalchemy import Connection

from lumbung.accounts import users
from lumbung.core.money import spell_amount


def user(conn: Connection, user_id: int) -> str:
    """Its holder wrote the nickname, so it is quoted and cannot pass for the rest of the sentence."""
    nickname = "".join(
        each for each in users.get_user(conn, user_id).nickname if each.isprintable() and each not in '“”"'
    )
    return f"user {user_id} “{nickname}”" if nickname else f"user {user_id}"


def coin(amount: Decimal, currency: str = "COIN") -> str:
    return f"{spell_amount(amount)} {currency}"


def rupiah(amount: Decimal) -> str:
    return f"Rp {spell_amount(amount, 0 if amount == int(amount) else 2)}"


def banked(amount: Decimal, coin_idr: int) -> str:
    """What the approver compares with a bank's slip."""
    return f"{rupiah(amount * coin_idr)} ({coin(amount)})"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spoken(name: str) -> str:
    """A choice or a field."""
    return " ".join("KYC" if word == "kyc" else word for word in name.lower().split("_"))


def listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
