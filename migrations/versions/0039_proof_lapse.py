"""A tree lapses by the time of the newest snapshot, and not by the latest time that any snapshot bears."""

from migrations.steps import sql_steps

revision = "0039"
down_revision = "0038"
upgrade, downgrade = sql_steps("proof_lapse")
