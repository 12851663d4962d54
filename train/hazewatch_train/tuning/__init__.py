"""Searching for a recipe's best settings with KerasTuner's Hyperband. See docs/tuning.md."""
