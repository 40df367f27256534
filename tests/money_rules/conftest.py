from tests.money_rules import statement_plays  # noqa: F401  (importing it deals its plays in)
