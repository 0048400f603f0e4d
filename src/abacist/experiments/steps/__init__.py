"""How many steps token and latent thought take."""
