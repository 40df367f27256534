"""An approval says what it concerns and what it will do, and the audit log finds it by that."""

from migrations.steps import sql_steps

revision = "0038"
down_revision = "0037"
upgrade, downgrade = sql_steps("approval_subjects")
