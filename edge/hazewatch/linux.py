"""The two Linux calls that Python does not wrap. Elsewhere they do nothing."""

import ctypes

LIBC = ctypes.CDLL(None)
FALLOC_FL_KEEP_SIZE = 1
TIMEX_LONGS = 64  # more than `struct timex` has
TIMEX_MAXERROR = 3
NEVER_SET_MICROSECONDS = 16_000_000


def allocate_past_end(descriptor: int, offset: int, length: int) -> None:
    """Give a file blocks that it can grow into, where the filesystem can. Its size does not change."""
    if hasattr(LIBC, "fallocate64"):
        LIBC.fallocate64(descriptor, FALLOC_FL_KEEP_SIZE, ctypes.c_int64(offset), ctypes.c_int64(length))


def clock_status() -> str:
    """Whether any time service keeps the kernel's clock right, by the test that `timedatectl` uses."""
    timex = (ctypes.c_long * TIMEX_LONGS)()
    if not hasattr(LIBC, "adjtimex") or LIBC.adjtimex(timex) < 0:
        return "unknown"
    return "synced" if timex[TIMEX_MAXERROR] < NEVER_SET_MICROSECONDS else "unsynced"
