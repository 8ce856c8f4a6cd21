"""The ViZDoom engine: a hidden process, tracked into a `WorldState` every tic."""
