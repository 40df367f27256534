"""Xendit's half of the sandbox."""
