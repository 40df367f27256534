"""Growth tracks that staff name and switch, optional tier looks, zero-hour exhibitions and a gentler repair."""

from migrations.steps import sql_steps

revision = "0033"
down_revision = "0032"
upgrade, downgrade = sql_steps("tracks")
