"""S0: whether the source can be imported. Everything that blocks is listed in one go."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from lumbung.core import db
from migrate1to2 import notes, runs, source
from migrate1to2.checks import show
from migrate1to2.errors import ImportClosed
from migrate1to2.inventory import fit
from migrate1to2.inventory import service as inventory
from migrate1to2.notes import Case, Entry, NoteKind
from migrate1to2.runs import State, Tally
from migrate1to2.stages import kyc, settings
from migrate1to2.steps import Stage, Step, Work

TO_IMPORT = "Owed to holders"
AMOUNT_LIMIT = 10**22


def _blocker(table: str, reason: str, action: str) -> Case:
    return Case("S0", table, reason, action, NoteKind.BLOCKER)


MISSING = _blocker("schema", "MISSING_COLUMN", "Grant SELECT on it, or mend the mapping.")
UNREADABLE = _blocker("", "UNREADABLE_VALUE", "Correct it in 1.0, or read the table through a view that does.")
UNUSABLE_ID = _blocker("users", "UNUSABLE_USER_ID", "Give the user an id from 1 to 899,999,999 in 1.0.")
ID_TAKEN = _blocker("users", "USER_ID_TAKEN", "An account made in 2.0 has this id. Give the user another one in 1.0.")
BOTH_CHAINS = _blocker("users", "BOTH_CHAINS", "Choose with --prefer-chain inviter_fans or inviter_user_ids.")
NO_RATE = _blocker(
    "wealth_param",
    "COIN_RATE_UNKNOWN",
    "State the rupiah to a coin of 1.0 as the mapping's coin_idr, to 8 decimals at most.",
)
NO_UNIT = _blocker(
    "users",
    "BALANCE_UNIT_UNKNOWN",
    "Set the mapping's balance_decimals: 0 if balances count coins, 2 if hundredths of one.",
)
TOO_LARGE = _blocker("users", "BALANCE_TOO_LARGE", "An amount has at most 22 digits. Correct it, or the rate.")
FINAL_BLOCKERS = {
    source.LIVE_HOLDINGS: _blocker("tips_ledgers", "LIVE_HOLDING", "End or refund the holding in 1.0."),
    source.FROZEN_BALANCES: _blocker(
        "users", "FROZEN_BALANCE", "Finish or cancel in 1.0 whatever froze it, or name the column under add_to_balance."
    ),
    source.BALANCES_NOT_NUMBERS: _blocker("users", "BALANCE_NOT_A_NUMBER", "Work out the true balance in 1.0."),
    source.BALANCES_TOO_LARGE: TOO_LARGE,
    source.ADMIN_BALANCES: _blocker("users", "ADMIN_BALANCE", "Admins have no wallet. Move it to a user in 1.0."),
}
NO_FINAL_RUN_HERE = Case(
    "S0", "deployment", "NO_FINAL_RUN_HERE", "The final run needs a new deployment.", NoteKind.WARNING
)


def _check_source(work: Work) -> None:
    run = work.run
    kyc.settled_keyring(work)  # S5 would stop at it only after the money has moved
    unreadable: list[Entry] = [(MISSING, None, None, name) for name in fit.misfits(work.source)] or [
        (replace(UNREADABLE, table=table), row, None, detail) for table, row, detail in fit.flaws(work.source)
    ]
    work.note(unreadable)
    if not unreadable:
        taken = inventory.take(work.source)
        runs.update(work.conn, run.id, inventory=db.jsonb(taken))
        _note_for_final_run(work, inventory.entries(taken))
        _list_blockers(work)
        _sum_balances(work)
    if unreadable or (notes.exist(work.conn, run.id, NoteKind.BLOCKER) and not run.is_dry):
        state = State.FAILED if runs.has_moved_money(work.conn, run.id) else State.BLOCKED
        runs.end(work.conn, work.runtime.clock, run.id, state)


def _note_for_final_run(work: Work, entries: Iterable[Entry]) -> None:
    """A rehearsal moves no money, and only warns of these."""

    def softened(case: Case) -> Case:
        if work.run.is_rehearsal and case.kind is NoteKind.BLOCKER:
            return replace(case, kind=NoteKind.WARNING, action=f"This will block the final run. {case.action}")
        return case

    work.note((softened(case), row, user_id, detail) for case, row, user_id, detail in entries)


def _list_blockers(work: Work) -> None:
    work.note_from_source(UNUSABLE_ID, source.UNUSABLE_USER_IDS)
    made_here = db.column(work.conn, "SELECT id FROM users WHERE legacy_level IS NULL")
    work.note_from_source(ID_TAKEN, source.USERS_AMONG, ids=made_here)
    if work.run.prefer_chain is None:
        work.note_from_source(BOTH_CHAINS, source.BOTH_CHAINS)
    for query, case in FINAL_BLOCKERS.items():
        _note_for_final_run(work, ((case, row, user, detail) for row, user, detail in work.source.stream(query)))
    if isinstance(rate := fit.coin_rate(work.source), str) or rate != work.run.coin_idr:
        cause = rate if isinstance(rate, str) else "the rate has changed since the run began"
        _note_for_final_run(work, [(NO_RATE, None, None, cause)])
    if work.source.layout.balance_unit_is_unknown:
        _note_for_final_run(work, [(NO_UNIT, None, None, f"{work.run.mapping.balance_columns[0]} holds integers")])
    if work.run.is_dry:
        try:
            runs.require_no_final(work.conn)
            runs.require_not_live(work.conn)
        except ImportClosed as closed:
            work.note([(NO_FINAL_RUN_HERE, None, None, closed.message)])


def _sum_balances(work: Work) -> None:
    ((total, negative, owed, largest),) = work.source.rows(source.BALANCE_SUMS)
    if largest < AMOUNT_LIMIT <= owed:
        _note_for_final_run(work, [(TOO_LARGE, None, None, f"the balances sum to {show(owed)}")])
    factor, our_rate = work.source.layout.coin_factor, work.runtime.config.coin_idr
    sums: dict[str, Decimal] = {"Sum of balances in 1.0": total / factor}
    if factor != 1:
        sums["The same, converted to COIN"] = total
    sums |= {
        "Negative balances written off": negative,
        "Added by rounding up": owed - total - negative,
        TO_IMPORT: owed,
    }
    if rate := work.run.coin_idr:
        sums[f"Owed in rupiah in 1.0, at Rp {show(rate)} a coin"] = (total + negative) * our_rate
        sums[f"Owed in rupiah in 2.0, at Rp {our_rate} a COIN"] = owed * our_rate
    runs.add_tallies(work.conn, work.run.id, [Tally(name=name, source=show(value)) for name, value in sums.items()])


STAGE = Stage(
    "S0",
    "Preflight",
    [Step(name="check the source", examine=_check_source), Step(name="translate settings", examine=settings.translate)],
)
