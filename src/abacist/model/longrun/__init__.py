"""Generating millions of tokens: a model's forward pass as a compiled loop."""
