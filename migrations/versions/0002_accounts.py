"""Users, their identities and their restrictions."""

from migrations.steps import sql_steps

revision = "0002"
down_revision = "0001"
upgrade, downgrade = sql_steps("accounts")
