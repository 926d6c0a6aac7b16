"""The training loop, in Python and compiled."""
