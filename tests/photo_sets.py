"""Small folders of made-up photos, which a tiny network learns in seconds."""

import cv2
import numpy as np

TINTS = {"red": (70, 0, 0), "green": (0, 70, 0), "blue": (0, 0, 70)}
TINY = ["size=24", "filters=8", "dense=16", "batch_size=16", "learning_rate=3e-3", "epochs=3"]


def blotches(seed, tint=(0, 0, 0), side=64):
    """An RGB picture that is like no other seed's."""
    coarse = np.random.default_rng(seed).integers(30, 170, (10, 10, 3)) + tint
    return cv2.resize(coarse.astype(np.uint8), (side, side), interpolation=cv2.INTER_CUBIC)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, np.ascontiguousarray(image[..., ::-1]))[1].tobytes())
    return path


def write_set(folder, counts):
    """`counts` maps a folder, such as "train/red", to its number of photos."""
    for number, (name, count) in enumerate(counts.items()):
        tint = next((tint for word, tint in TINTS.items() if word in name.lower()), (0, 0, 0))
        for index in range(count):
            save(folder / name / f"{index}.png", blotches([number, index], tint))
    return folder
