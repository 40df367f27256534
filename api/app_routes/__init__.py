"""Routes of the app process, a module for each `/v1/<module>/`."""
