"""Deploying to stations, collecting their readings, and reporting."""
