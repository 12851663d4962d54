"""Reaching stations: connections, and calls of the agent."""
