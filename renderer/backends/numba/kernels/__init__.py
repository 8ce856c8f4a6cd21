"""Network layers for play on a CPU. Ours are too small for torch to keep a core busy."""
