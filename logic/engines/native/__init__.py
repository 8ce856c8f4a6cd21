"""Our own engine: small, deterministic, and run by rules that are data."""
