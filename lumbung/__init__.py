"""The domain: a package per feature, over a small shared core."""
