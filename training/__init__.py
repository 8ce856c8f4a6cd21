"""Recording, training, evaluation and benchmarks."""
