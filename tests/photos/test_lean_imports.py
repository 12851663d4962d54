import subprocess
import sys

import pytest

from scenes import CLEAR, Scene, jpeg

LEAN = "import sys; from hazewatch.lean_imports import import_lean; import_lean(); import cv2, numpy as np\n"
COMMAND = "from hazewatch.cli import main; main()"
ORDINARY = "import cv2, numpy\n"
WITHOUT_THE_REST = "import sys; sys.modules['numpy.lib'] = None\n"
ASK_FROM_THREADS = """
from concurrent.futures import ThreadPoolExecutor
early = dict(vars(np))
assert "numpy.lib" not in sys.modules
print(*ThreadPoolExecutor(8).map(lambda number: np.median([number]), range(8)))
print([name for name in set(early) & set(np.__all__) if early[name] is not getattr(np, name)])
"""


def python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Long enough to fill the album and turn its pages, and then a thick fog."""
    folder, scene = tmp_path_factory.mktemp("archive"), Scene(seed=3)
    for number in range(40):
        name = f"202603{1 + number // 8:02}T{9 + number % 8:02}0000.jpg"
        (folder / name).write_bytes(jpeg(scene.frame(CLEAR if number < 36 else CLEAR / 100)))
    return folder


@pytest.mark.parametrize("command", [["classify"], ["replay", "--timezone=UTC"]])
def test_the_core_is_enough_and_gives_the_same_rows(archive, command):
    rows = python(WITHOUT_THE_REST + COMMAND, *command, archive)
    assert ",clean," in rows and ",hazy," in rows
    assert rows == python(ORDINARY + COMMAND, *command, archive)


def test_the_rest_of_numpy_loads_when_asked_for():
    assert python(LEAN + ASK_FROM_THREADS).splitlines() == ["0.0 1.0 2.0 3.0 4.0 5.0 6.0 7.0", "[]"]


def test_an_unknown_numpy_is_loaded_whole():
    forget = "import hazewatch.lean_imports as lean; lean.NUMPY_CORES.clear()\n"
    assert (
        python(forget + LEAN + "print('numpy.lib' in sys.modules, bool(np.add.at.__doc__))") == "True True\n"
    )


def test_the_python_api_leaves_the_libraries_whole(archive):
    code = (
        "import sys, hazewatch; hazewatch.classify(sys.argv[1]); import cv2.data, numpy.linalg; print('ok')"
    )
    assert python(code, next(archive.iterdir())) == "ok\n"
