"""Whether two sources agree: searches for a difference, and proofs that there is none."""
