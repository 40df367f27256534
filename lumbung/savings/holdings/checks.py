from collections.abc import Iterator

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.findings import Finding, Incremental, Since, compare, find
from lumbung.core.money import ZERO, spell_amount
from lumbung.ledger.books import read_books
from lumbung.ledger.recent import ENTRIES_OF_SUBJECTS, RECENT_REFERENCES
from lumbung.savings.products import queries as products
from lumbung.savings.vip.checks import ACTIVE_VALUES


def holdings_match_accounts(conn: Connection) -> Iterator[Finding]:
    ((principal, escrow),) = db.rows(
        conn,
        """SELECT coalesce(sum(principal), 0), coalesce(sum(total_yield - paid_yield), 0)
           FROM holdings WHERE closed_at IS NULL""",
    )
    books = read_books(conn)
    yield from compare("PRINCIPAL", books.principal, "the live holdings", principal)
    yield from compare("ESCROW", books.escrow, "the live holdings", escrow)


@Incremental
def holdings_match_entries(conn: Connection, since: Since) -> Iterator[Finding]:
    """Each holding's own share of the two accounts, which is nothing once it is closed."""
    return find(
        conn,
        f"""WITH subjects AS (
               SELECT 'holding:' || id AS key_prefix, holdings.*
               FROM holdings LEFT JOIN ({RECENT_REFERENCES}) recent ON reference = 'holding:' || id
               WHERE reference IS NOT NULL OR closed_at IS NULL OR closed_at >= %(changed_from)s)
           SELECT replace(reference, ':', ' '),
                  format('principal, escrow and yield paid are %%s, but its entries come to %%s', stored, summed)
           FROM (SELECT key_prefix AS reference,
                        ARRAY[principal * live, (total_yield - paid_yield) * live, paid_yield] AS stored
                 FROM subjects, LATERAL (SELECT (closed_at IS NULL)::int) state (live)) holdings
           FULL JOIN (SELECT reference,
                             ARRAY[sum(amount * ((destination = 'PRINCIPAL')::int - (source = 'PRINCIPAL')::int)),
                                   sum(amount * ((destination = 'ESCROW')::int - (source = 'ESCROW')::int)),
                                   sum(amount * (biz_type = 'HOLDING_YIELD')::int)] AS summed
                      FROM ({ENTRIES_OF_SUBJECTS}) e
                      WHERE starts_with(biz_type, 'HOLDING_') GROUP BY 1) entries USING (reference)
           WHERE stored IS DISTINCT FROM summed""",
        **since._asdict(),
    )


def holdings_match_days(conn: Connection) -> Iterator[Finding]:
    return find(
        conn,
        """SELECT 'holding ' || id, format('has earned %%s in %%s days, but its %%s recorded days come to %%s',
                                           earned_yield, settled_days, coalesce(days, 0), coalesce(earned, 0))
           FROM holdings
           LEFT JOIN (SELECT holding_id, count(*) AS days, sum(amount) AS earned FROM holding_days GROUP BY 1) recorded
                  ON holding_id = id
           WHERE (settled_days, earned_yield) <> (coalesce(days, 0), coalesce(earned, 0))""",
    )


def products_match_holdings(conn: Connection) -> Iterator[Finding]:
    sold = dict(db.rows(conn, "SELECT product_id, sum(principal) FROM holdings WHERE status <> 'REFUNDED' GROUP BY 1"))
    for product_id, recorded in products.sold_amounts(conn).items():
        if recorded != (counted := sold.get(product_id, ZERO)):
            problem = f"has sold {spell_amount(recorded)}, but its holdings come to {spell_amount(counted)}"
            yield Finding(subject=f"product {product_id}", problem=problem)


def active_values_match_holdings(conn: Connection) -> Iterator[Finding]:
    return find(
        conn,
        f"""SELECT 'VIP member ' || user_id, format('has an active value of %%s, but %%s of principal in force',
                                                    coalesce(active_value, 0), coalesce(in_force, 0))
            FROM ({ACTIVE_VALUES}) members
            FULL JOIN (SELECT user_id, sum(principal) AS in_force FROM holdings WHERE status = 'EFFECTIVE' GROUP BY 1)
                 holdings USING (user_id)
            WHERE coalesce(active_value, 0) <> coalesce(in_force, 0)""",
    )
