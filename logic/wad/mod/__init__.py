"""The text lumps with which a mod defines its textures, animations, maps and actors."""
