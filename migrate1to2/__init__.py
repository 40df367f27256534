"""The import from the app's 1.0 database."""
