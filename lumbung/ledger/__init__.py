"""The double-entry ledger. `apply_mutations` is the only way a balance changes."""
