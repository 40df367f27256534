"""A thread's part in the run: a deck of things to do, shuffled by the seed."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal

from soak.calls import Caller
from soak.world import World

Deck = dict[Callable[[], object], int]


class Role(ABC):
    pause_seconds: float  # between two moves, on average
    rushes = True  # whether it stops pausing just before a kill

    def __init__(self, world: World, seed: str) -> None:
        self.world = world
        self.facts = world.facts
        self.sandbox = world.sandbox
        self.dice = random.Random(seed)
        self.caller = Caller(self.dice, world.tally)
        self._cards: list[Callable[[], object]] = []

    @abstractmethod
    def deck(self) -> Deck:
        """Each move, and how often it comes up in one round."""

    def move(self) -> None:
        if not self._cards:
            self._cards = [move for move, copies in self.deck().items() for _ in range(copies)]
            self.dice.shuffle(self._cards)
        self._cards.pop()()
        self.caller.maybe_replay()

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def amount(self, least: int, most: int) -> Decimal:
        """With all eight decimals, so that rounding shows and one operation's entries are unlike any other's."""
        return Decimal(self.dice.randrange(least * 10**8, most * 10**8) + 1).scaleb(-8)

    def note_fault(self, name: str) -> None:
        self.world.tally.count("faults", name)
