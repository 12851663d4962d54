"""Bringing readings and frames to the host. All that a station sends is treated as untrusted."""
