"""Addresses within the console."""

from collections.abc import Mapping
from urllib.parse import urlencode

from starlette.requests import Request

from api.console.cookies import ROOT


def url(name: str = "", arguments: Mapping[str, object] | None = None, /, **more: object) -> str:
    given = {key: value for key, value in {**(arguments or {}), **more}.items() if value is not None}
    return f"{ROOT}/{name}" + (f"?{urlencode(given, doseq=True)}" if given else "")


def url_of(request: Request) -> str:
    return f"{request.url.path}?{request.url.query}".removesuffix("?")


def own_url(offered: str, otherwise: str = f"{ROOT}/") -> str:
    """Where a form may lead back to: never another site."""
    return offered if offered.startswith(f"{ROOT}/") and offered.isprintable() else otherwise
