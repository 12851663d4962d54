"""Turning a station's config, a model and this code into a release, and rolling it out."""
