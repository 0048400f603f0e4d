"""From a trained model to its exact program."""
