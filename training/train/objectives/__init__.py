"""One file for each network that `train` fits: its objective, and its stage of a run."""
