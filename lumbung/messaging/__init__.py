"""One-time codes, and getting them to a phone or a mailbox."""
