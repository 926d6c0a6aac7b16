"""The ways to pay a round, one to a file, and the parts that they share."""
