"""The next-frame diffusion model: its inputs, network, denoiser and sampler."""
