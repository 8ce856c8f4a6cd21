"""From state to picture: the guide, appearance, the diffusion model, and the `Pipeline` that runs them."""
