"""The operator's side of the books: coverage, funding, and the checks that prove them."""
