"""S3: each balance goes to its wallet or, with a plan, to a vault. Either way no cash stands behind it yet."""

from decimal import ROUND_UP

from lumbung.core.money import SMALLEST_AMOUNT
from lumbung.ledger.mutations import Account, BizType, income
from lumbung.ledger.posting import apply_mutations
from lumbung.vaults.schemas import Origin
from lumbung.vaults.service import open_vaults
from migrate1to2.notes import Case
from migrate1to2.steps import Stage, Step, Walk, Work

NEGATIVE = Case("S3", "users", "NEGATIVE_BALANCE", "Imported as zero.")
ROUNDED = Case("S3", "users", "BALANCE_ROUNDED_UP", "Rounded up to eight decimals.")


def _list_adjustments(work: Work) -> None:
    listed = "SELECT id, id, 'available_point is ' || balance FROM migration_users WHERE"
    work.note_selected(NEGATIVE, f"{listed} starts_with(balance, '-')")
    work.note_selected(
        ROUNDED, f"{listed} NOT starts_with(balance, '-') AND length(rtrim(split_part(balance, '.', 2), '0')) > 8"
    )


def _post(work: Work) -> int:
    """Skips whoever was paid by an earlier attempt. If their balance has moved since, S8 says so."""
    in_batch = "user_id > %(after)s AND user_id <= %(last)s"
    totals = [
        (user_id, balance.quantize(SMALLEST_AMOUNT, ROUND_UP))
        for user_id, balance in work.select(
            f"""SELECT id, balance::numeric FROM migration_users
                WHERE id > %(after)s AND id <= %(last)s AND balance::numeric > 0 AND id NOT IN (
                    SELECT user_id FROM asset_ledgers WHERE {in_batch} AND biz_type = 'IMPORT'
                    UNION ALL SELECT user_id FROM vaults WHERE {in_batch} AND origin = 'IMPORT')
                ORDER BY id"""
        )
    ]
    clock = work.runtime.clock
    if work.run.plan:
        open_vaults(work.conn, clock, Origin.IMPORT, work.run.plan, totals)
    else:
        reference = f"import:{work.run.id}"
        mutations = [
            income(
                user_id,
                amount,
                source=Account.SHORTFALL,
                biz_type=BizType.IMPORT,
                key=f"import:user:{user_id}",
                reference=reference,
            )
            for user_id, amount in totals
        ]
        apply_mutations(work.conn, mutations, at=clock.now())
    return len(totals)


STAGE = Stage(
    "S3",
    "Balances",
    [
        Step(name="list adjustments", examine=_list_adjustments),
        Walk(name="post balances", table="migration_users", write=_post, applies=lambda run: run.is_final),
    ],
)
