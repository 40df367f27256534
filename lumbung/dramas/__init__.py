"""The short-video catalogue: what staff publish, and what users watch and say."""
