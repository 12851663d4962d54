"""Comparing a camera with a nearby instrument."""
