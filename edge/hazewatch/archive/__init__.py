"""Archives of frames: when each was taken, and adding their readings to a station. See docs/replay.md."""
