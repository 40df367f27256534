"""A change that makes a holder's terms worse is announced, and starts after a fixed notice period.

What staff saved is stored as it is, and beside it the changes that wait. Until one starts, its field keeps the value
that it had. So nothing has to run for a change to start, and none can start early.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field

from lumbung.core.meanings import Format, ValueOf
from lumbung.core.records import Record, UnixTime

M = TypeVar("M", bound=BaseModel)

Figure = str | int | None  # as the field is written in JSON; None is no limit


class TermsChange(Record):
    field: Annotated[str, Format.FIELD_NAME]
    before: Annotated[Figure, ValueOf("field")] = Field(description="What applies until the change starts.")
    after: Annotated[Figure, ValueOf("field")]
    starts_at: UnixTime


@dataclass(frozen=True)
class NoticePeriod:
    length: timedelta
    # For each field that is a term, whether its first figure is worse than its second: `operator.gt` for a price.
    worse: Mapping[str, Callable[[Decimal, Decimal], bool]]

    def announce(
        self, saved: BaseModel, announced: Sequence[TermsChange], wanted: BaseModel, now: datetime
    ) -> list[TermsChange]:
        """The changes that wait once `wanted` is saved. Each field is judged alone, so a better one excuses none."""
        waiting = {change.field: change for change in upcoming(announced, now)}
        old, new = in_force(saved, announced, now).model_dump(mode="json"), wanted.model_dump(mode="json")
        changes = []
        for field in self.worse:
            if self._is_worse(field, new[field], old[field]):
                # Holders who were told of something at least as bad keep the date that they were told.
                told = waiting.get(field)
                keeps_date = told and not self._is_worse(field, new[field], told.after)
                starts_at = told.starts_at if told and keeps_date else _next_second(now + self.length)
                changes.append(TermsChange(field=field, before=old[field], after=new[field], starts_at=starts_at))
        return changes

    def _is_worse(self, field: str, figure: Figure, than: Figure) -> bool:
        return self.worse[field](_as_number(figure), _as_number(than))


def upcoming(announced: Sequence[TermsChange], now: datetime) -> list[TermsChange]:
    return [change for change in announced if now < change.starts_at]


def in_force(saved: M, announced: Sequence[TermsChange], now: datetime) -> M:
    kept = {change.field: change.before for change in upcoming(announced, now)}
    return saved.model_validate(saved.model_dump() | kept) if kept else saved


def _as_number(figure: Figure) -> Decimal:
    return Decimal("Infinity" if figure is None else figure)


def _next_second(moment: datetime) -> datetime:
    """Times are stored in whole seconds, and rounding down would cut the notice short."""
    return moment + timedelta(microseconds=-moment.microsecond % 1_000_000)
