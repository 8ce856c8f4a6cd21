"""`eval rules`: the same scripts in ViZDoom and in the native engine, side by side."""
