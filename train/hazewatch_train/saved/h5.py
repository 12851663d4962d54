"""Saving a run as one `.h5` file, which plain Keras loads and which carries its own labels."""

import json
import tempfile
from pathlib import Path

import h5py
import keras

from hazewatch.atomic import replace_file
from hazewatch.hush import hushed
from hazewatch_train.runs import Run
from hazewatch_train.saved.containers import OUR_ATTRIBUTE
from hazewatch_train.saved.opening import H5_FORMAT, open_network
from hazewatch_train.saved.options import Description


def save_h5(run: Run, out: Path) -> None:
    """It takes RGB in 0..255. It gives probabilities, as code written for the tutorials expects."""
    network = open_network(run.model_file, Description())
    activation = keras.layers.Activation(
        "sigmoid" if len(network.labels) == 2 else "softmax", name="probability"
    )
    model = keras.Model(network.model.input, activation(network.model.output))
    settings = run.settings()
    origin = {"starter": settings["starter"], "recipe": settings["recipe_name"]}
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as folder:
        draft = Path(folder, "model.h5")
        with hushed():  # Keras calls the format legacy
            model.save(draft)
        with h5py.File(draft, "r+") as file:
            file.attrs[OUR_ATTRIBUTE] = json.dumps(
                {"format": H5_FORMAT, "labels": network.labels, "origin": origin}
            )
            if len(model.operations) > len(model.layers):
                # Keras cannot read back its own `.h5` config of bare arithmetic, but it reads this one.
                config = keras.saving.serialize_keras_object(model)
                file.attrs["model_config"] = json.dumps(config)
        replace_file(out, draft.read_bytes())
