"""The checks that ask the provider and the bank."""

from lumbung.core.errors import Fault
from lumbung.core.findings import Finding
from lumbung.core.money import spell_coin
from lumbung.core.runtime import Runtime
from lumbung.ledger.books import read_books
from lumbung.treasury.cash import readings
from lumbung.treasury.cash import service as cash

PROVIDER_CHECK, BANK_CHECK = "provider_matches_balance", "bank_matches_statement"


def check_cash(runtime: Runtime) -> dict[str, list[Finding]]:
    at_provider = _provider_problem(runtime)
    at_bank = _bank_problem(runtime)
    return {
        PROVIDER_CHECK: [Finding(subject="account PROVIDER", problem=at_provider)] if at_provider else [],
        BANK_CHECK: [Finding(subject="account BANK", problem=at_bank)] if at_bank else [],
    }


def _provider_problem(runtime: Runtime) -> str | None:
    try:
        measured = readings.take(runtime, thorough=True).provider
    except Fault as error:
        return f"its balance could not be read: {error}"
    if not measured.gap:
        return None
    booked, missing = spell_coin(measured.booked), spell_coin(measured.gap)
    return f"the books say {booked}; with money in flight allowed for, {missing} is missing"


def _bank_problem(runtime: Runtime) -> str | None:
    with runtime.engine.begin() as conn:
        _, bank = cash.accounts(conn, read_books(conn))
    if bank.booked and bank.shown is None:
        return f"no reading of the last day vouches for its {spell_coin(bank.booked)}"
    if bank.missing:
        return f"the books say {spell_coin(bank.booked)}; {spell_coin(bank.missing)} is missing"
    return None
