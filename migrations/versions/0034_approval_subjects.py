"""An approval says what it concerns and what it will do, and the audit log finds it by that."""

from migrations.steps import sql_steps

revision = "0034"
down_revision = "0033"
upgrade, downgrade = sql_steps("approval_subjects")
