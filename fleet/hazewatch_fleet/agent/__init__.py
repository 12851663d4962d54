"""The half of the fleet commands that runs on a station.

These modules are sent with each call and never installed, so they work on a bare or a broken station.
They import only the standard library, each other, `hazewatch.errors` and `hazewatch.atomic`.
"""
