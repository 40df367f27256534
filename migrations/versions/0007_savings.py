"""Savings products and their terms."""

from migrations.steps import sql_steps

revision = "0007"
down_revision = "0006"
upgrade, downgrade = sql_steps("savings")
