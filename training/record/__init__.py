"""Makes recordings: episodes of ViZDoom frames with their actions and states."""
