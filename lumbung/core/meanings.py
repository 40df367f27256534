"""What a field means to a person. It is declared on the field's type, and changes neither validation nor JSON."""

from dataclasses import dataclass
from enum import Enum, auto


class Unit(Enum):
    COIN = auto()
    CONSUME = auto()
    RUPIAH = auto()
    BANKED = auto()  # COIN, which staff copy from or compare with a bank's figure in rupiah
    PERCENT = auto()
    SHARE = auto()  # a part of 1
    COVERAGE = auto()  # a ratio that is read as a percentage
    NUMBER = auto()  # no unit, or one that its label gives


@dataclass(frozen=True)
class CurrencyIn:
    """An amount whose currency is in another field of its record."""

    field: str


@dataclass(frozen=True)
class ValueOf:
    """A figure, as JSON has it, of the field that another field of its record names."""

    field: str


@dataclass(frozen=True)
class Refers:
    """The key of a thing. `refs` has the kinds."""

    kind: str


class Format(Enum):
    SERIAL = auto()  # a number that names its own row, or one that has no page
    SUBJECT = auto()  # a kind and a key, like `vault:12`
    LEDGER_REFERENCE = auto()  # the same, in the ledger's names for the kinds
    CHANNEL = auto()  # a bank or an e-wallet, like `ID_BCA`
    FIELD_NAME = auto()
    FIRST_DAY = auto()
    LAST_DAY = auto()
    PASSWORD = auto()
    LONG_TEXT = auto()
    URL = auto()
    PICTURE = auto()  # the public address of one
    LANGUAGE = auto()


@dataclass(frozen=True)
class Signed:
    """Beside a unit: a change, which is shown with its sign."""


Meaning = Unit | CurrencyIn | ValueOf | Refers | Format
