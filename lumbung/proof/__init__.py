"""Proof of what is owed: a daily snapshot as a Merkle sum tree, in which each holder can find their money."""
