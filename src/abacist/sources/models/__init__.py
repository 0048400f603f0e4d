"""Our own models as sources: weights, paired with a codec that says how to use them."""
