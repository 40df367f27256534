"""Top-ups, withdrawals, suspense, and the provider's callbacks and report."""

from migrations.steps import sql_steps

revision = "0011"
down_revision = "0010"
upgrade, downgrade = sql_steps("payments")
