"""The 1.0 import: runs, progress, notes and work tables."""

from migrations.steps import sql_steps

revision = "0014"
down_revision = "0013"
upgrade, downgrade = sql_steps("import")
