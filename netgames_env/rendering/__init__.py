"""Pictures of a game in play."""
