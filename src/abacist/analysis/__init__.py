"""Questions about sources: whether two of them agree, and where they do not."""
