"""The latent world model of `history` and `state`: an autoencoder, and a causal transformer over its latents."""
