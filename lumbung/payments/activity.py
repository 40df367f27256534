from lumbung.core.activity import ActivityKind
from lumbung.ledger.mutations import BizType, Kind

TOPUPS = ActivityKind(
    [BizType.TOPUP, BizType.TOPUP_REVERSAL],
    # Each freeze of a disputed payment is a row. What is later freed or taken ends the oldest freezes first.
    """SELECT e.id AS entry_id, p.order_no, given_back, finished_at,
              CASE e.id WHEN p.credit_entry_id THEN p.paid_amount
                        ELSE round(p.paid_amount * e.amount / p.amount) END AS amount_idr,
              CASE WHEN e.biz_type = 'TOPUP' AND p.status = 'REVERSED' THEN 'REVERSED'
                   WHEN e.kind = 'FREEZE' AND ended < e.amount THEN 'PENDING'
                   WHEN given_back = e.amount THEN 'CANCELLED'
                   ELSE 'SUCCEEDED' END AS status
       FROM asset_ledgers e JOIN payments p ON p.provider_id = split_part(e.idempotency_key, ':', 2),
       LATERAL (
           WITH legs AS (
               SELECT leg.*, sum(amount) OVER (PARTITION BY kind = 'FREEZE' ORDER BY id) AS so_far
               FROM generate_series(0, p.postings - 1) posting, unnest(ARRAY['claim', 'reverse']) name,
                    LATERAL (SELECT id, kind, amount, created_at FROM asset_ledgers
                             WHERE idempotency_key = 'payment:' || p.provider_id || ':' || name || '-' || posting
                             OFFSET 0) leg
               WHERE e.kind = 'FREEZE')
           SELECT coalesce(sum(part), 0) AS ended, max(later.created_at) AS finished_at,
                  coalesce(sum(part) FILTER (WHERE later.kind = 'UNFREEZE'), 0) AS given_back
           FROM legs own, legs later,
                LATERAL (SELECT least(own.so_far, later.so_far)
                                - greatest(own.so_far - own.amount, later.so_far - later.amount) AS part) overlap
           WHERE own.id = e.id AND later.kind <> 'FREEZE' AND part > 0) outcome
       WHERE e.id = ANY (%(entry_ids)s)""",
    follow_ups=[(BizType.TOPUP_REVERSAL, Kind.UNFREEZE)],
)

WITHDRAWALS = ActivityKind(
    [BizType.WITHDRAWAL],
    """SELECT e.id AS entry_id, order_no, CASE WHEN is_open THEN 'PENDING' ELSE status END AS status,
              CASE WHEN came_back THEN e.amount ELSE 0 END AS given_back,
              CASE WHEN came_back THEN 0 ELSE fee END AS fee, payout_idr AS amount_idr,
              CASE WHEN came_back THEN reason END AS reason, finished_at, account_name, channel_code, account_tail
       FROM asset_ledgers e JOIN withdrawals ON order_no = split_part(e.reference, ':', 2),
            LATERAL (SELECT NOT is_open AND status <> 'SUCCEEDED' AS came_back) outcome
       WHERE e.id = ANY (%(entry_ids)s)""",
    follow_ups=[(BizType.WITHDRAWAL, Kind.UNFREEZE), (BizType.WITHDRAWAL_REVERSAL, Kind.INCOME)],
)
