"""Turing machines: their meaning, and the files that hold them."""
