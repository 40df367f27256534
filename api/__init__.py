"""The HTTP processes: app routes and admin routes."""
