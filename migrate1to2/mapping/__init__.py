"""Makes any 1.0 database read like the reference schema, so that no stage knows how a real one differs."""
