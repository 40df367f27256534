"""Stuck workflows, and the trace that an outbox message belongs to."""

from migrations.steps import sql_steps

revision = "0017"
down_revision = "0016"
upgrade, downgrade = sql_steps("monitoring")
