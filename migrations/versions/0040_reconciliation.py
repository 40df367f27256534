"""What staff pair a statement's lines with, and matching that follows the books."""

from migrations.steps import sql_steps

revision = "0040"
down_revision = "0039"
upgrade, downgrade = sql_steps("reconciliation")
