"""`/transparency`, for holders and anybody else. Its words are fixed: staff have no say in them."""

import math
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from importlib.resources import files
from typing import Annotated, Any

from fastapi import APIRouter, Header
from fastapi.responses import HTMLResponse
from jinja2 import StrictUndefined, Template

from api.calls import Anyone
from api.proof.app_routes import CACHED, SnapshotInQuery
from lumbung.core.clock import Clock
from lumbung.core.money import format_amount
from lumbung.proof import service
from lumbung.proof.errors import SnapshotNotFound
from lumbung.proof.schemas import Snapshot

router = APIRouter(include_in_schema=False)

# The longest wait for the next day's snapshot, and time to build it.
OVERDUE_AFTER = timedelta(hours=26)

_FILES = files("api.proof")
_WORDS = tomllib.loads((_FILES / "page.toml").read_text("utf-8"))
_PAGE: Template = Template((_FILES / "page.html").read_text("utf-8"), autoescape=True, undefined=StrictUndefined)
_HEADERS = CACHED | {
    "Vary": "Accept-Language",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
}


@dataclass(frozen=True)
class Spelling:
    """Figures as one language writes them."""

    words: dict[str, Any]
    clock: Clock

    def rupiah(self, amount: Decimal, snapshot: Snapshot, *, is_cash: bool = False) -> str:
        """Whole ones, never rounded in the operator's favour."""
        rounding = math.floor if is_cash else math.ceil
        return "Rp\N{NO-BREAK SPACE}" + self._digits(f"{rounding(amount * snapshot.coin_idr):,}")

    def coverage(self, snapshot: Snapshot) -> str:
        """Rounded down, so that a shortfall never reads as 100%."""
        if not snapshot.owed:
            return "\N{EN DASH}"
        return self._digits(f"{max(snapshot.cash, Decimal(0)) * 1000 // snapshot.owed / 10:,.1f}%")

    def day(self, moment: datetime) -> str:
        day = self.clock.day_of(moment)
        return f"{day.day} {self.words['months'].split()[day.month - 1]} {day.year}"

    def time(self, moment: datetime) -> str:
        return f"{self.day(moment)}, {moment.astimezone(self.clock.zone):%H:%M %Z}"

    def _digits(self, english: str) -> str:
        return english.translate(str.maketrans(",.", self.words["separators"]))


@router.get("/transparency")
def show(
    call: Anyone, snapshot_id: SnapshotInQuery = None, lang: str = "", accept_language: Annotated[str, Header()] = ""
) -> HTMLResponse:
    if lang not in _WORDS:
        lang = "id" if any(each.strip().startswith("id") for each in accept_language.split(",")) else "en"
    snapshot = None
    with suppress(SnapshotNotFound), call.begin_on_replica() as conn:
        snapshot = service.published(conn, snapshot_id, history=service.HISTORY_MAX)
    page = _PAGE.render(
        snapshot=snapshot,
        named_id=snapshot_id,
        is_overdue=snapshot and call.clock.now() - snapshot.as_of > OVERDUE_AFTER,
        lang=lang,
        words=_WORDS[lang],
        spell=Spelling(_WORDS[lang], call.clock),
        exact=format_amount,
    )
    return HTMLResponse(page, 404 if snapshot_id and not snapshot else 200, _HEADERS)
