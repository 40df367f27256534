"""Levels, gifts, game spend and exhibitions."""

from migrations.steps import sql_steps

revision = "0015"
down_revision = "0014"
upgrade, downgrade = sql_steps("loyalty")
