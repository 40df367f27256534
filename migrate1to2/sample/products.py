"""Sample products, finished holdings and settings."""

from random import Random
from typing import Any

import psycopg

from migrate1to2.sample.people import user_id


def add_products(conn: psycopg.Connection[Any], chance: Random, users: int) -> None:
    conn.execute(
        f"""
        INSERT INTO robots (title, fold_text, type, status, version_type, support_amount, price, income_duration,
                            buy_limit, run_limit, total_amount_limit, buy_tips_level, last_buy_at, updated_at)
        SELECT *, '2025-01-01Z' FROM (VALUES
          ('Trial week', 'For a first try.', 'NEWBIE', 1, 1, 10, 0, 7, 1, 1, -1, NULL::int, NULL::timestamptz),
          ('Rising month', NULL, 'REPURCHASE', 1, 2, 100, 99.9, 30, 0, 0, 50000, NULL, NULL),
          ('Quarter', 'Paid at the end.', 'EXPIRED_REFUND', 1, 2, 500, 0, 90, 10, 0, -1, 1, NULL),
          ('Patchy fortnight', '', 'AI_INVEST', 1, 2, 50, 0, 14, 0, 3, -1, NULL, NULL),
          ('Sold out', NULL, 'NORMAL', 2, 2, 20, 25, 10, 0, 0, 0, NULL, '2024-06-30Z')) products;
        INSERT INTO robot_daily_income_rates
          SELECT 1, day, 0.02 FROM generate_series(1, 7) day
          UNION ALL SELECT 2, day, 0.01 + 0.0002 * (day - 1) FROM generate_series(1, 30) day
          UNION ALL SELECT 3, day, 0.012 + 0.002 * (day / 31) FROM generate_series(1, 90) day
          UNION ALL SELECT 4, day, 0.015 FROM generate_series(1, 16) day WHERE day NOT IN (5, 6)
          UNION ALL VALUES (4, 2, 0.016), (9, 1, 0.01);
        INSERT INTO tips_ledgers VALUES (1, {user_id(0)}, 1, 10, 3), (2, {user_id(0)}, 2, 100, 4)"""
    )


def add_settings(conn: psycopg.Connection[Any], chance: Random, users: int) -> None:
    conn.execute(
        """
        INSERT INTO global_parameters VALUES (true, false);
        INSERT INTO tips_param VALUES (50, 20000, '[{"language": "id", "value": "Imbal hasil dihitung setiap hari."}]',
                                       '[0.1, 0.05, 0.02]', '[0.03]');
        INSERT INTO wealth_param VALUES (1000, 10, 5000, 3, 0.01);
        INSERT INTO configs VALUES ('app_version', '1.9.4'), ('home_banner', 'https://cdn.example.com/banner.jpg')"""
    )
