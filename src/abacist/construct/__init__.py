"""Weights that are right by construction: one builder, and a file for each construction."""
