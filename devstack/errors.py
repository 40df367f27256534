class StackError(Exception):
    """The embedded stack cannot go on. The message is written for the person who started it."""
