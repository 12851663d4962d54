"""Datasets, networks, fitting, tuning and plots."""
