"""Vaults and their releases."""

from migrations.steps import sql_steps

revision = "0005"
down_revision = "0004"
upgrade, downgrade = sql_steps("vaults")
