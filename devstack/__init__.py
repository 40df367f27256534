"""The embedded servers and the provider sandbox."""
