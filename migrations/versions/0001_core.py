"""The deployment's constants, the outbox, request receipts and settings."""

from migrations.steps import sql_steps

revision = "0001"
down_revision = None
upgrade, downgrade = sql_steps("core")
