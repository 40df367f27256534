"""Routes of the admin process, a module for each `/v1/admin/<module>/`."""
