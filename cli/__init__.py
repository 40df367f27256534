"""The `lumbung` command."""
