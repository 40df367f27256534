"""Temporal activities. Each opens a transaction and calls the domain."""
