"""The dreamer: a diffusion model that invents walls and flats."""
