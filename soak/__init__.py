"""The fault run: see docs/soak.md."""
