"""Admins, roles, the audit log and approvals."""

from migrations.steps import sql_steps

revision = "0003"
down_revision = "0002"
upgrade, downgrade = sql_steps("staff")
