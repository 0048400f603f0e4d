"""What the commands and the public functions do."""
