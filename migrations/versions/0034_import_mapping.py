"""An import keeps its mapping, the rate of 1.0's coin and its inventory."""

from migrations.steps import sql_steps

revision = "0034"
down_revision = "0033"
upgrade, downgrade = sql_steps("import_mapping")
