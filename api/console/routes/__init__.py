"""The console's own routes."""
