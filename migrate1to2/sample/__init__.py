"""A generated 1.0 database, as untidy as a real one, though with nothing in it that blocks a final run."""

# The address and 1.0 password of a sample user who has a balance.
SAMPLE_SIGN_IN = ("sample@example.com", "padi-menguning-1")
