"""Every screen of the console, declared by area."""

from api.console.screens import dramas, loyalty, payments, people, savings, system, treasury
from api.console.screens.model import Page, Screen

SCREENS: dict[str, Screen] = {
    screen.name: screen
    for area in (people, payments, savings, treasury, loyalty, dramas, system)
    for screen in area.SCREENS
}


def page_named(name: str) -> Page:
    page = SCREENS[name]
    if not isinstance(page, Page):
        raise TypeError(f"{name} is an action, and must not run on a GET")
    return page
