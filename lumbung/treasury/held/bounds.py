"""How much money may be held before intake closes, and the warnings that come first."""

from collections.abc import Iterator

from sqlalchemy import Connection

from lumbung.core.features import Closure
from lumbung.core.held import HeldCause
from lumbung.core.money import round_down, spell_coin
from lumbung.core.runtime import Runtime
from lumbung.ledger.books import read_books
from lumbung.treasury.held import service
from lumbung.treasury.held.schemas import LONG_SHARE_MAX, OVERDUE_SHARE_MAX, Age, Bound, HeldMoney, HeldPart, Total

# For each bound: what it counts, what is coming towards it, and the remedy.
_WORDS = {
    "HELD_TOO_LONG": (
        "has been held for over 7 days",
        "has been held for over 3 days",
        "Review or release the oldest. A block that must stay needs a legal hold.",
    ),
    "HELD_TOO_MUCH": (
        "is blocked or has been held for over 3 days",
        "is blocked or has been held for over a day",
        "Lift blocks, and work through the queues of KYC, withdrawals and suspense.",
    ),
}


def closures(conn: Connection, runtime: Runtime) -> Iterator[Closure]:
    if service.last_count(conn).is_stale(runtime):
        yield Closure(
            reason="HELD_TOTAL_STALE",
            problem="Held money has not been counted for over an hour.",
            remedy="Start the worker, and see that the schedule held-money is not paused.",
        )
    elif (total := service.total(conn, runtime)).cells:
        for bound in _bounds(conn, total):
            if bound.is_passed:
                counted, _, remedy = _WORDS[bound.name]
                problem = f"{spell_coin(bound.amount)} {counted}. The limit is {spell_coin(bound.limit)}."
                yield Closure(reason=bound.name, problem=problem, remedy=remedy)


def report(conn: Connection, runtime: Runtime) -> HeldMoney:
    total = service.total(conn, runtime)
    bounds = _bounds(conn, total)
    return HeldMoney(
        amount=total.amount(),
        legal_holds=total.amount(HeldCause.LEGAL_HOLD),
        holders=sum(cell.holders for cell in total.cells),
        parts=[HeldPart(cause=cell.cause, age=cell.age, amount=cell.amount) for cell in total.cells],
        bounds=bounds,
        warnings=[_warning(bound) for bound in bounds if bound.is_near and not bound.is_passed],
        as_of=total.as_of,
    )


def _bounds(conn: Connection, total: Total) -> list[Bound]:
    owed = read_books(conn).owed
    return [
        Bound(
            name="HELD_TOO_LONG",
            amount=total.capped_from(Age.OVER_7_DAYS),
            coming=total.capped_from(Age.OVER_3_DAYS),
            limit=round_down(owed * OVERDUE_SHARE_MAX),
        ),
        Bound(
            name="HELD_TOO_MUCH",
            amount=total.blocked_or_from(Age.OVER_3_DAYS),
            coming=total.blocked_or_from(Age.OVER_1_DAY),
            limit=round_down(owed * LONG_SHARE_MAX),
        ),
    ]


def _warning(bound: Bound) -> str:
    counted, coming, remedy = _WORDS[bound.name]
    closes = f"Intake closes once more than {spell_coin(bound.limit)} {counted}."
    return f"{spell_coin(bound.coming)} {coming}. {closes} {remedy}"
