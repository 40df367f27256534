"""Staff's notes on users and KYC reviews, and finding a user by name."""

from migrations.steps import sql_steps

revision = "0036"
down_revision = "0035"
upgrade, downgrade = sql_steps("staff_notes")
