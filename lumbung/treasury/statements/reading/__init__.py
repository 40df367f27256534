"""A statement file as signed lines that agree with its own balances. `service.read` is the way in."""
