"""The game around the level, which the window and the browser share."""
