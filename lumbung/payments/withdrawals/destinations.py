"""A bank account or an e-wallet, as holders type it."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from lumbung.core.crypto import Keyring
from lumbung.providers.payment import Destination

# Their account number is their holder's mobile number.
E_WALLETS = {f"ID_{name}" for name in ("ASTRAPAY", "DANA", "GOPAY", "JENIUSPAY", "LINKAJA", "OVO", "SHOPEEPAY")}


def _channel_code(typed: str) -> str:
    """BCA and id_bca both mean ID_BCA."""
    return "ID_" + typed.upper().removeprefix("ID_")


def _account_number(typed: str, info: ValidationInfo) -> str:
    """As it is printed in a passbook. A mobile number starts with one 0, however it was spelt."""
    digits = re.sub(r"[\s.()\u2010-\u2015\u202a-\u202e-]", "", typed)
    if info.data.get("channel_code") in E_WALLETS:
        if mobile := re.fullmatch(r"(?:(?:\+|00)?62)?0?(8[0-9]{7,11})", digits):
            return f"0{mobile[1]}"
        raise ValueError("must be an Indonesian mobile number")
    digits = re.sub(r"^\+620?", "0", digits)
    if not re.fullmatch(r"[0-9]{5,34}", digits):
        raise ValueError("must be 5 to 34 digits")
    return digits


ChannelCode = Annotated[str, Field(pattern="^[A-Za-z0-9_]{2,40}$"), AfterValidator(_channel_code)]
# In a model it must follow `channel_code`.
AccountNumber = Annotated[str, Field(max_length=64), AfterValidator(_account_number)]


def opened(keyring: Keyring, field: str, rows: Iterable[tuple[int, int, str, str, str]]) -> dict[int, Destination]:
    """Stored ones, by user."""
    return {
        user_id: Destination(
            channel_code=code, account_name=name, account_number=keyring.decrypt(sealed, field, row_id)
        )
        for user_id, row_id, code, name, sealed in rows
    }
