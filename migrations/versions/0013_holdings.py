"""Savings holdings and VIP tiers."""

from migrations.steps import sql_steps

revision = "0013"
down_revision = "0012"
upgrade, downgrade = sql_steps("holdings")
