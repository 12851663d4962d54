"""Print median milliseconds in this Python's runtime. Usage: inference.py xnnpack|plain MODEL..."""

import statistics
import sys
import timeit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "edge"))

from hazewatch import xnnpack
from hazewatch.runtime import open_interpreter

if sys.argv[1] == "plain":
    xnnpack.int8_delegates = lambda _: []
interpreters = [open_interpreter(Path(name).read_bytes()) for name in sys.argv[2:]]
rounds = [[timeit.timeit(one.invoke, number=5) / 5 for one in interpreters] for _ in range(40)]
print(*(1000 * statistics.median(seconds) for seconds in zip(*rounds, strict=True)))
