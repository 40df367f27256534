"""KYC records and their photos."""

from migrations.steps import sql_steps

revision = "0006"
down_revision = "0005"
upgrade, downgrade = sql_steps("kyc")
