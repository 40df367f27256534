"""When two spellings name the same document or person, and what is odd about a number."""

import re
import unicodedata
from datetime import date
from enum import auto

from lumbung.core.crypto import Keyring
from lumbung.core.lookup_keys import HashedColumn
from lumbung.core.records import Choice

NUMBER_FIELD = "kyc_records.number"
# Province, regency, district; day (plus 40 for a woman), month and year of birth; serial number.
_KTP = re.compile(r"([0-9]{2})" * 6 + r"([0-9]{4})")
_PUNCTUATION = re.compile(r"[^A-Za-z0-9]")
_PROVINCE = re.compile(r"1[1-9]|21|3[1-6]|5[1-3]|6[1-5]|7[1-6]|8[12]|9[1-7]")


class DocumentType(Choice):
    KTP = auto()
    PASSPORT = auto()
    KITAS = auto()
    SIM = auto()


def normal_number(typed: str) -> str:
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", typed).upper())


def document_hash(
    keyring: Keyring, number: str, document_type: str, country: str, legacy_id: int | None = None
) -> bytes:
    if not number:  # two imported records without one are not thereby the same document
        return keyring.fingerprint(str(legacy_id), "1.0 record without a number")
    # Indonesia issues all but passports, so naming another country must not make one of them a new document.
    issuer = country.upper() if document_type == DocumentType.PASSPORT else "ID"
    return keyring.fingerprint(f"{document_type}:{issuer}:{normal_number(number)}", "kyc document")


DOCUMENT_HASHES = HashedColumn(
    "kyc_records", "document_hash", "number", document_hash, context=("document_type", "country", "legacy_id")
)


def number_remarks(document_type: DocumentType, number: str) -> list[str]:
    """For the reviewer only: real cards have had misprints, so none of this refuses one."""
    if document_type is not DocumentType.KTP:
        return []
    if (parts := _KTP.fullmatch(normal_number(number))) is None:
        return ["A KTP number has 16 digits."]
    _, regency, district, day, month, year, serial = map(int, parts.groups())
    checks = {
        "The first six digits are no region's code.": _PROVINCE.fullmatch(parts[1]) and regency and district,
        "Digits 7 to 12 are no possible birth date.": _is_date(2000 + year, month, day - 40 if day > 40 else day),
        "The last four digits are a serial number, which starts at 0001.": serial,
    }
    return [remark for remark, holds in checks.items() if not holds]


def is_same_name(one: str, other: str) -> bool:
    """Case, accents, punctuation, spacing and the order of words do not matter."""
    ours, theirs = _words(one), _words(other)
    return bool(ours) and ("".join(ours) == "".join(theirs) or sorted(ours) == sorted(theirs))


def _words(name: str) -> list[str]:
    folded = unicodedata.normalize("NFKD", name).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in folded if not unicodedata.combining(c)))


def _is_date(year: int, month: int, day: int) -> bool:
    try:
        date(year, month, day)
    except ValueError:
        return False
    return True
