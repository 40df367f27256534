"""The ladders that a total can climb, three of which are the growth tracks."""

from enum import auto
from typing import Annotated, Literal

from pydantic import Field

from lumbung.core.records import Choice

LEVEL_MAX = 500

Level = Annotated[int, Field(strict=True, ge=1, le=LEVEL_MAX)]


class Ladder(Choice):
    WEALTH = auto()
    CHARM = auto()
    GAME = auto()
    USER_HOURS = auto()  # a user's exhibition hours for one star
    ASSET_HOURS = auto()  # an asset's lifetime exhibition hours


Track = Literal[Ladder.WEALTH, Ladder.CHARM, Ladder.GAME]

TRACKS: tuple[Track, ...] = (Ladder.WEALTH, Ladder.CHARM, Ladder.GAME)
