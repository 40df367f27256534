"""Is the money there, and what waits for a person."""

from decimal import Decimal
from itertools import accumulate
from typing import Any, NamedTuple

from fastapi import APIRouter, Response

from api.console import display, links, panels
from api.console.charts import series
from api.console.menu import page_named
from api.console.rendering import render_page
from api.console.visits import SignedIn, Visit
from lumbung.treasury.coverage.schemas import CoverageReport

OUTLOOK_DAYS = 90
_QUEUES = [
    ("KYC documents", "kyc/list", {"status": "PENDING"}),
    ("Withdrawals to review", "withdrawal/list", {"status": "REVIEW"}),
    ("Approvals", "approval/list", {"status": "PENDING"}),
    ("Payments in suspense", "payment/list", {"status": "SUSPENDED"}),
    ("Top-ups taken back", "payment/list", {"status": "CREDITED", "taken_back": "Yes"}),
    ("Payouts waiting for funds", "withdrawal/list", {"status": "WAITING_FUNDS"}),
    ("Failed rewards", "reward/list", {"status": "FAILED"}),
    ("Unconfirmed subtitle jobs", "subtitle-job/list", {"status": "UNCONFIRMED"}),
]

router = APIRouter()


class Queue(NamedTuple):
    title: str
    waiting: int
    url: str


@router.get("/")
def home(visit: SignedIn) -> Response:
    queues = [_queue(visit, *queue) for queue in _QUEUES if visit.may(queue[1])]
    treasury = _treasury(visit) if visit.may("treasury/coverage") else {"coverage": None}
    return render_page(visit, "home.html", "", queues=queues, **treasury)


def _queue(visit: Visit, title: str, name: str, filters: dict[str, str]) -> Queue:
    listed = panels.load(visit, page_named(name), {key: [text] for key, text in filters.items()}, rows_max=1)
    return Queue(title, listed.total, links.url(name, filters))


def _treasury(visit: Visit) -> dict[str, object]:
    coverage = visit.ask("treasury/coverage")
    due = visit.ask("treasury/falling-due", {"days": OUTLOOK_DAYS}).items
    return {
        "coverage": coverage,
        "due_total": sum((day.total for day in due), Decimal(0)),
        "due_chart": _due_chart(due, coverage),
        "coverage_chart": _coverage_chart(visit, coverage),
        "payouts": visit.may("payment/queues") and visit.ask("payment/queues"),
        "stuck": visit.ask("workflow/stuck", {"limit": 1}),
        "lanes": visit.ask("workflow/outbox").items,
    }


def _due_chart(due: list[Any], coverage: CoverageReport) -> dict[str, object]:
    titles = {"vault_releases": "Vault releases", "maturities": "Maturities", "yield_due": "Yield"}
    stacked = [
        series(title, "area", list(accumulate(getattr(day, name) for day in due))) for name, title in titles.items()
    ]
    cash = series("Cash today", "limit", [coverage.cash - coverage.cash_gap] * len(due))
    return {"labels": [display.day(day.day) for day in due], "series": [*stacked, cash], "unit": ""}


def _coverage_chart(visit: Visit, coverage: CoverageReport) -> dict[str, object] | None:
    history = visit.ask("treasury/coverage-history", {"days": OUTLOOK_DAYS}).items
    ratios = {point.as_of: point.ratio for point in (*history, coverage) if point.ratio is not None}
    if len(ratios) < 2:
        return None
    covered = series("Coverage", "line", [ratio * 100 for ratio in ratios.values()])
    covered["texts"] = [*map(display.percent, ratios.values())]
    whole = series("Fully covered", "limit", [Decimal(100)] * len(ratios)) | {"texts": ["100%"] * len(ratios)}
    return {"labels": [display.moment(time, visit.zone) for time in ratios], "series": [covered, whole], "unit": "%"}
