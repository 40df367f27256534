"""What the money should have done, worked out from the manual's rules with none of the product's code."""
