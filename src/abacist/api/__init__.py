"""The public functions. Each is a short list of named steps."""
