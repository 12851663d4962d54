"""Quantizing a trained model, and checking the converted file."""
