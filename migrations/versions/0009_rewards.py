"""Points, partners, cosmetic resources, inventories and once-only rewards."""

from migrations.steps import sql_steps

revision = "0009"
down_revision = "0008"
upgrade, downgrade = sql_steps("rewards")
