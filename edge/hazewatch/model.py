"""Running a converted network on a picture."""

import math
from pathlib import Path

import numpy as np

from hazewatch.errors import ModelError
from hazewatch.images import Pixels, decode_side, resize
from hazewatch.model_file import SHIPPED_MODEL, read_model_file
from hazewatch.runtime import open_interpreter
from hazewatch.verdict import Verdict, haze_verdict, sigmoid


class Model:
    """A loaded model file. One thread may use it at a time."""

    def __init__(self, path: Path | None = None) -> None:
        content, self.info, self.id = read_model_file(path or SHIPPED_MODEL)
        self._interpreter = open_interpreter(content)
        self._input = self._interpreter.get_input_details()[0]
        self._output = self._interpreter.get_output_details()[0]
        self.height, self.width = (int(side) for side in self._input["shape"][1:3])
        self.decode_side = decode_side(self.width, self.height)

    def logits(self, image: Pixels) -> list[float]:
        """The network's raw output for an RGB picture of any size."""
        self._interpreter.set_tensor(self._input["index"], resize(image, self.width, self.height)[None])
        try:
            self._interpreter.invoke()
        except RuntimeError as error:
            raise ModelError(f"the model failed to run: {error}") from error
        output = self._interpreter.get_tensor(self._output["index"])[0].astype(np.float64)
        scale, zero_point = self._output["quantization"]
        logits: list[float] = ((output - zero_point) * scale if scale else output).tolist()
        if not all(map(math.isfinite, logits)):
            raise ModelError("the model's output is not a number")
        return logits

    def margin(self, image: Pixels) -> float:
        """With two labels: the log-odds of the second one, counted from the model's threshold."""
        threshold = self.info.threshold
        return self.logits(image)[0] - math.log(threshold / (1 - threshold))

    def probabilities(self, image: Pixels) -> list[float]:
        """One for each label; the largest is the verdict."""
        if len(self.info.labels) == 2:
            second = sigmoid(self.margin(image))
            return [1 - second, second]
        logits = self.logits(image)
        largest = max(logits)
        weights = [math.exp(logit - largest) for logit in logits]
        total = sum(weights)
        return [weight / total for weight in weights]

    def judge(self, image: Pixels) -> Verdict:
        """The network's verdict alone, with no frame checks and no site reference."""
        if self.info.judges_haze:
            return haze_verdict(self.margin(image), basis="model")
        probabilities = self.probabilities(image)
        confidence = max(probabilities)
        label = self.info.labels[probabilities.index(confidence)]
        return Verdict("ok", label, round(confidence, 3), basis="model")
