"""What admins have answered about the layouts of statements."""

from migrations.steps import sql_steps

revision = "0037"
down_revision = "0036"
upgrade, downgrade = sql_steps("statement_layouts")
