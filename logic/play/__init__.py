"""What watches states and reacts to them: the scripted explorer, and sound cues."""
