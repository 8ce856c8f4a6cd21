"""`serve`: the game in a browser."""
