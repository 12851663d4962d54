import os
import subprocess
import sys

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def hazewatch():
    """Run the command as a user does, and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "hazewatch", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **{"timeout": 600, **options})

    return run
