"""Groups of agents, and their tables, for coordinated Q-learning."""
