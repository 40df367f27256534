"""Daily snapshots of what is owed, their Merkle sum trees, and the wind-down files made from them."""

from migrations.steps import sql_steps

revision = "0035"
down_revision = "0034"
upgrade, downgrade = sql_steps("proof")
