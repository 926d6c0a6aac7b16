"""Experiments over many runs, and their tables and figures."""
