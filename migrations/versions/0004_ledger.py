"""Balances, entries, and the one function that writes them."""

from migrations.steps import sql_steps

revision = "0004"
down_revision = "0003"
upgrade, downgrade = sql_steps("ledger")
