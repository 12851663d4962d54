import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the trials watch processes as only Linux can")
@pytest.mark.parametrize("trial", ["kills 50", "days 3"])
def test_no_row_is_lost(trial):
    command = [sys.executable, "-m", "station.endurance", *trial.split()]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "none lost" in done.stdout
