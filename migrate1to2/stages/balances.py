"""S3: each balance goes to its wallet or, with a plan, to a vault. Either way no cash stands behind it yet."""

from lumbung.vaults.schemas import Origin
from lumbung.vaults.service import open_vaults
from migrate1to2.notes import Case
from migrate1to2.stages.accounting import stop_if_balances_have_moved
from migrate1to2.steps import Stage, Step, Walk, Work

NEGATIVE = Case("S3", "users", "NEGATIVE_BALANCE", "Imported as zero.")
ROUNDED = Case("S3", "users", "BALANCE_ROUNDED_UP", "Rounded up to eight decimals.")


def _list_adjustments(work: Work) -> None:
    listed = "SELECT id, id, 'available_point is ' || balance FROM migration_users WHERE"
    work.note_selected(NEGATIVE, f"{listed} starts_with(balance, '-')")
    work.note_selected(
        ROUNDED, f"{listed} NOT starts_with(balance, '-') AND length(rtrim(split_part(balance, '.', 2), '0')) > 8"
    )


# Not whoever was paid by an earlier attempt. If their balance has moved since, S8 says so.
_OWED = """
    SELECT id, round(ceil(balance::numeric * 100000000) * 0.00000001, 8) AS amount FROM migration_users
    WHERE id > %(after)s AND id <= %(last)s AND balance::numeric > 0 AND id NOT IN (
        SELECT user_id FROM asset_ledgers WHERE user_id > %(after)s AND user_id <= %(last)s AND biz_type = 'IMPORT'
        UNION ALL SELECT user_id FROM vaults WHERE user_id > %(after)s AND user_id <= %(last)s AND origin = 'IMPORT')
    ORDER BY id"""
# The ledger's own function, with a batch that never leaves the server.
_TO_WALLETS = f"""
    SELECT count(*) FROM apply_mutations(ARRAY(
        SELECT ROW('import:user:' || id, 'INCOME', id, 'COIN', amount, 'SHORTFALL', 'WALLETS', 'IMPORT',
                   %(reference)s::text, NULL)::ledger_mutation
        FROM ({_OWED}) owed), %(now)s)"""


def _post(work: Work) -> int:
    clock = work.runtime.clock
    if work.run.plan:
        totals = work.select(_OWED)
        open_vaults(work.conn, clock, Origin.IMPORT, work.run.plan, totals)
        return len(totals)
    return int(work.select(_TO_WALLETS, reference=f"import:{work.run.id}", now=clock.now())[0][0])


STAGE = Stage(
    "S3",
    "Balances",
    [
        Step(name="list adjustments", examine=_list_adjustments, write=stop_if_balances_have_moved),
        Walk(name="post balances", table="migration_users", write=_post, applies=lambda run: run.is_final),
    ],
)
