"""Bank and provider statements, matched line by line against the books."""
