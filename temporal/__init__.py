"""Configuration files of the Temporal server."""
