"""Signed money events, posted to https targets that admins register."""
