"""The operator's own movements of money."""

from migrations.steps import sql_steps

revision = "0010"
down_revision = "0009"
upgrade, downgrade = sql_steps("treasury")
