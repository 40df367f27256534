"""Clients of the outside services, each behind a small interface."""
