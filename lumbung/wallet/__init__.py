"""What a user does with a spendable balance."""
