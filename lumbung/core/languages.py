import re
from typing import Annotated

from pydantic import AfterValidator

from lumbung.core.meanings import Format

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}")


def language_tag(spelling: str) -> str:
    """`ZH_cn` is `zh-CN`."""
    tag = spelling.strip().lower().replace("_", "-")
    if not _LANGUAGE_TAG.fullmatch(tag):
        raise ValueError("must be a language tag, such as id, en or zh-CN")
    language, *rest = tag.split("-")
    return "-".join([language, *(part.upper() if len(part) == 2 else part.title() for part in rest)])


Language = Annotated[str, AfterValidator(language_tag), Format.LANGUAGE]
