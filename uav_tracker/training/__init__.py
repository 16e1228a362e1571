"""Datasets, losses, the training loop and export."""
