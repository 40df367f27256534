"""Daily figures for staff, added up from the ledger off the write path."""
