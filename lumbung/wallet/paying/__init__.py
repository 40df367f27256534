"""Payments from one holder to others, posted a group to a transaction. docs/architecture.md has the method."""
