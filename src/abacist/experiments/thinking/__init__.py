"""Filler, token and latent thought, trained on parity and on pointer chasing."""
