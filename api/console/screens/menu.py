"""The menu: groups of sections, each with one or more pages as tabs."""

from functools import cache
from typing import NamedTuple

from api.console.screens import SCREENS
from api.console.screens.model import Page


class Section(NamedTuple):
    title: str
    tabs: tuple[str, ...]


def _sections(tabs_by_title: dict[str, str]) -> list[Section]:
    return [Section(title, tuple(tabs.split())) for title, tabs in tabs_by_title.items()]


MENU = {
    "Queues": _sections(
        {
            "KYC": "kyc/list",
            "Withdrawals": "withdrawal/list",
            "Approvals": "approval/list",
            "Suspense": "payment/list",
            "Statements": "statement/list",
        }
    ),
    "Customers": _sections(
        {
            "Users": "user/list",
            "Codes": "delivery/list",
            "Top-ups": "topup/list",
            "Vaults": "vault/list",
            "Savings": "holding/list vip/list vip/changes vip/value-log",
        }
    ),
    "Finance": _sections(
        {
            "Treasury": "treasury/coverage treasury/operations treasury/falling-due treasury/coverage-history "
            "treasury/checks payment/queues",
            "Ledger": "ledger/list",
            "Products": "product/list",
        }
    ),
    "Engagement": _sections(
        {
            "Growth": "level/ladders tier/list level/standings level/changes rebuild/list",
            "Rewards": "reward/list resource/list resource-group/list",
            "Points and gifts": "points/log gift/list gift/history game/history",
            "Exhibitions": "exhibition/list season/list repair/list",
            "Dramas": "drama/list drama-group/list video/list subtitle-job/list drama/daily-views drama/ad-views",
            "Comments": "comment/list sensitive-word/list sensitive-word/try",
        }
    ),
    "System": _sections(
        {
            "Settings": "setting/list",
            "Admins and roles": "staff/list role/list",
            "Partners": "partner/list",
            "Webhooks": "webhook/list webhook/deliveries",
            "Workflows": "workflow/stuck workflow/outbox",
            "Import": "import/report import/notes import/list",
            "Audit log": "audit/list",
        }
    ),
}
TABS = {tab: section for sections in MENU.values() for section in sections for tab in section.tabs}


@cache
def _sections_by_screen() -> dict[str, Section]:
    """A screen that is no tab belongs to the section of the nearest page that leads to it."""
    found = dict(TABS)
    for name in (waiting := list(TABS)):
        if isinstance(page := SCREENS[name], Page):
            for onward in f"{page.opens} {page.buttons} {page.row_buttons} {page.parts}".split():
                if onward not in found:
                    found[onward] = found[name]
                    waiting.append(onward)
    return found


def section_of(name: str) -> Section | None:
    return _sections_by_screen().get(name)
