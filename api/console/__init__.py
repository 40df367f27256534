"""The operator console: pages over the admin API's own route functions."""
