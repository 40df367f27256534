"""One-time codes, their deliveries and the attempts at each."""

from migrations.steps import sql_steps

revision = "0012"
down_revision = "0011"
upgrade, downgrade = sql_steps("messaging")
