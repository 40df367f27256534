"""Daily figures, which the worker adds up from the ledger."""

from migrations.steps import sql_steps

revision = "0032"
down_revision = "0031"
upgrade, downgrade = sql_steps("reports")
