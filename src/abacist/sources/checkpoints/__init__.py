"""Checkpoints that transformers runs, as sources: other people's with a card, and our own exports."""
