"""What a feature brings to the two APIs and the console, stated once in its `api/<feature>/feature.py`."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter

from api.screens.directories import Directory
from api.screens.kinds import Screen, Section


@dataclass(frozen=True, kw_only=True)
class ApiFeature:
    app_routers: Sequence[APIRouter] = ()  # for users, partners and providers
    admin_routers: Sequence[APIRouter] = ()
    screens: Sequence[Screen] = ()
    directories: Sequence[Directory] = ()
    menu: Sequence[Section] = ()
