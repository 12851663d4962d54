"""Failures that a user can act on."""


class HazewatchError(Exception):
    """Shown as one line that names the cause and the fix, with no traceback."""


class CorruptImageError(HazewatchError):
    """The bytes are not a whole picture of a size that we accept."""


class ModelError(HazewatchError):
    """The model file is missing, damaged or cannot be run."""
