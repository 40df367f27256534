"""Finding amounts in a column of any type. A false alarm costs a line in the mapping; a miss costs someone's money."""

import re

from migrate1to2.mapping.catalog import Attribute

DELETION_MARK = re.compile(r"(is_)?deleted?(_at|_time)?", re.IGNORECASE)
# Keys, times, and secrets that a sum could give away.
_NAMED_AS_NO_AMOUNT = re.compile(r"(^|_)(ids?|at|secret|otp|pin)$|password|passwd", re.IGNORECASE)
_TYPES_FOR_MONEY = ("numeric", "money")
_TYPES_WITHOUT_AMOUNTS = re.compile(r"uuid|bytea|tsvector|_?oid|reg[a-z]+|_?bool|_(date|time|timestamp|timestamptz)")
_CATEGORIES_WITHOUT_AMOUNTS = "BDEGITV"  # flags, times, enums, shapes, addresses, intervals and bits

_PLAIN = r"^ *[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})? *$"
_UNIT = r"(rp\.?|idr|usdt?|\$|coins?|koin|points?|poin)"
_FORMATTED = rf"^ *[-+]?{_UNIT}? *-?[0-9]+([., ][0-9]{{3}})*([.,][0-9]+|,-)? *{_UNIT}? *$"
_HAS_PARTS = r"[[{(=<]|[a-z]:|^[-0-9.,;| ]+$"
_KEYS = r'"[^"]*" *(:|=>)|[a-z_]:'
_QUOTED_WITH_THOUSANDS = r'"[^"0-9]{0,5}[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?"'
_SEPARATORS = '[]{}()<>";=&|'


def amount(column: Attribute) -> str | None:
    """SQL for the sum of the numbers in a value, which is NULL only if all are zero. None if it cannot hold money."""
    name = column.sql
    if (
        column.category in _CATEGORIES_WITHOUT_AMOUNTS
        or _TYPES_WITHOUT_AMOUNTS.fullmatch(column.type)
        or DELETION_MARK.fullmatch(column.name)
        or (_NAMED_AS_NO_AMOUNT.search(column.name) and column.type not in _TYPES_FOR_MONEY)
    ):
        return None
    if column.type.startswith("float"):  # Before PostgreSQL 14 a numeric cannot be infinite.
        return f"CASE WHEN abs({name}) >= 'Infinity' THEN 'NaN' ELSE nullif({name}::text::numeric, 0) END"
    if column.category == "N":
        return f"nullif({name}::numeric, 0)"
    # By their text, JSON, arrays, records, XML and whatever a program has serialised are all lists of parts.
    text = f'({name}::text COLLATE "C")'
    unescaped = rf"replace({text}, '\', '')"
    parts = f"translate(regexp_replace({unescaped}, '{_KEYS}', ',', 'gi'), '{_SEPARATORS}', '{',' * len(_SEPARATORS)}')"
    return f"""CASE WHEN {text} ~ '[1-9]' THEN coalesce({_number(text)}, CASE
                   WHEN {text} !~* '{_HAS_PARTS}' THEN NULL
                   WHEN {unescaped} ~ '{_QUOTED_WITH_THOUSANDS}' THEN 'NaN'
                   ELSE (SELECT sum({_number("part")}) FROM unnest(string_to_array({parts}, ',')) part) END) END"""


def _number(text: str) -> str:
    """NaN stands for an amount with a unit or with separators, which can be read in more than one way."""
    return f"""CASE WHEN length({text}) > 100 OR {text} !~ '[1-9]' THEN NULL
                    WHEN {text} ~* '{_PLAIN}' THEN nullif({text}::numeric, 0)
                    WHEN {text} ~* '{_FORMATTED}' THEN 'NaN' END"""
