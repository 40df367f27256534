"""One loopback server that stands in for the outside providers, speaking their real wire formats."""
