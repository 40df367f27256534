"""Values per language, and the folded form in which texts are compared."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from lumbung.core.languages import Language
from lumbung.core.meanings import Format

LANGUAGES_MAX = 30
_WEB_ADDRESS = re.compile(r"https?://[^\s/\x00-\x1f][^\s\x00-\x1f]*", re.IGNORECASE)
# Accents and variation selectors. The marks of Thai and the Indic scripts are letters of their words, and stay.
_DECORATION = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")


def is_web_address(text: str) -> bool:
    return _WEB_ADDRESS.fullmatch(text) is not None


def _web_address(text: str) -> str:
    if not is_web_address(text):
        raise ValueError("must be an http or https address")
    return text


def fold(text: str) -> str:
    """Drops what does not change a word: letter case, full width, accents, invisible characters, extra spaces."""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    visible = "".join(char for char in _DECORATION.sub("", plain) if unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def search_text(titles: dict[str, str]) -> str:
    return "\n".join(map(fold, titles.values()))


WebAddress = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_web_address), Format.URL
]
_Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Description = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=5000), Format.LONG_TEXT]

Titles = Annotated[dict[Language, _Title], Field(max_length=LANGUAGES_MAX)]
RequiredTitles = Annotated[Titles, Field(min_length=1)]
Descriptions = Annotated[dict[Language, _Description], Field(max_length=LANGUAGES_MAX)]
Pictures = Annotated[dict[Language, Annotated[WebAddress, Format.PICTURE]], Field(max_length=LANGUAGES_MAX)]
Query = Annotated[str, StringConstraints(max_length=200)]
Seconds = Annotated[int, Field(strict=True, ge=0, le=86_400)]

PerLanguage = dict[str, str]  # as stored, where imported values need not meet today's limits
StoredPictures = dict[str, Annotated[str, Format.PICTURE]]
