"""What each user has sent to others, by business day."""

from migrations.steps import sql_steps

revision = "0008"
down_revision = "0007"
upgrade, downgrade = sql_steps("wallet")
