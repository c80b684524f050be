"""The readers of models, arrays and images."""
