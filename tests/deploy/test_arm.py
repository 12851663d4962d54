"""A deploy to an Arm Python under qemu. It takes minutes, so it runs only when asked for."""

import json
import os
from pathlib import Path

import pytest

ROOT = os.environ.get("HAZEWATCH_ARM_ROOT")


@pytest.mark.skipif(not ROOT, reason="set HAZEWATCH_ARM_ROOT to a root made by tests/platforms/arm_root.sh")
def test_an_arm_station_gets_its_own_wheels_and_agrees_with_the_host(host, hazewatch):
    camera = {"source": "~/view.jpg", "timeout_seconds": 300}
    pi = host.add("arm", with_libraries=False, camera=camera, deploy={"python": "~/root/python"})
    (pi.home / "root").mkdir()
    host.box.run("root", "mount", "--bind", Path(ROOT).resolve(), f"/home/{pi.user}/root")
    print(host("deploy").stdout)

    libraries = json.loads((pi.current / "release.json").read_text())["contents"]["parts"][1:-1]
    assert libraries
    assert all("aarch64" in name or "armv7l" in name for name in libraries)
    row = pi.capture()
    _, status, label, _, index, _ = (
        hazewatch("classify", pi.home / "view.jpg").stdout.splitlines()[1].split(",")
    )
    print(f"haze index {row.haze_index} on the station, {index} on the host")
    assert (row.status, row.label) == (status, label), row.detail
    assert row.haze_index == pytest.approx(float(index), abs=5)
