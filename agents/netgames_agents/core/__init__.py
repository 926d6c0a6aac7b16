"""What every learner is built from."""
