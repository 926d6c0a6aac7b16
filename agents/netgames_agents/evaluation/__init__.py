"""Scoring policies against the optimum and against deviations."""
