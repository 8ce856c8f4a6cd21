"""One file a suite. Each plays one map and returns its `Scores`."""
