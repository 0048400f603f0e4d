"""Models as stock Hugging Face checkpoints."""
