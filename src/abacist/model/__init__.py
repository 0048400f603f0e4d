"""Transformers as data, and the engine that runs them. Nothing here knows a task or a construction."""
