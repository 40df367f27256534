"""What `charts.js` draws. Floats only place the points: what a reader sees is the exact text."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from api.console import display
from lumbung.reports.schemas import DayFigures


class Part(NamedTuple):
    title: str
    total: str
    definition: str | None


class DailyChart(NamedTuple):
    title: str
    parts: list[Part]
    data: dict[str, object]


# A figure, and what undoes it.
_DAILY = [
    {"sign_ups": "Sign-ups"},
    {"active_holders": "Active holders"},
    {"topups": "Top-ups", "topups_reversed": "Taken back"},
    {"withdrawals": "Withdrawals", "withdrawals_reversed": "Came back"},
    {"transfers": "Transfers"},
    {"savings_sold": "Savings sold", "savings_redeemed": "Redeemed early"},
    {"fees": "Fees", "fees_refunded": "Refunded"},
]


def series(
    title: str, style: str, values: Sequence[Any], as_text: Callable[[Any], str] = display.coin
) -> dict[str, object]:
    return {"title": title, "style": style, "points": [*map(float, values)], "texts": [*map(as_text, values)]}


def daily(days: list[DayFigures]) -> list[DailyChart]:
    return [_daily(days, titles) for titles in _DAILY]


def _daily(days: list[DayFigures], titles: dict[str, str]) -> DailyChart:
    parts: list[Part] = []
    drawn: list[dict[str, object]] = []
    for name, title in titles.items():
        values = [getattr(day, name) for day in days]
        as_text: Callable[[Any], str] = display.coin if isinstance(values[0], Decimal) else display.count
        # One holder may be active on many days, so those do not add up.
        total = f"Up to {as_text(max(values))} a day" if name == "active_holders" else as_text(sum(values))
        parts.append(Part(title, total, DayFigures.model_fields[name].description))
        if not drawn or any(values):
            drawn.append(series(title, "bar", values, as_text))
    labels = [display.day(day.day) for day in days]
    return DailyChart(parts[0].title, parts, {"labels": labels, "series": drawn, "unit": ""})
