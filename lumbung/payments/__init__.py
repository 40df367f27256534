"""Money in and out through the payment provider: top-ups, withdrawals and suspense."""
