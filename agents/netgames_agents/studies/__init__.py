"""Grids of runs: reading, checking, running and storing them."""
