"""The baseline that the tutorials lead to. Usage: python -m plain_script MODEL LOG PHOTO|FOLDER|URL"""

import csv
import datetime
import os
import sys

import cv2
from ai_edge_litert.interpreter import Interpreter

model, log, source = sys.argv[1:]
interpreter = Interpreter(model_path=model)
interpreter.allocate_tensors()
input_index = interpreter.get_input_details()[0]["index"]
output_index = interpreter.get_output_details()[0]["index"]
paths = [source] if not os.path.isdir(source) else sorted(entry.path for entry in os.scandir(source))  # noqa: PTH112
with open(log, "a", newline="") as file:  # noqa: PTH123
    for path in paths:
        frame = cv2.VideoCapture(path).read()[1] if "://" in path else cv2.imread(path)
        image = cv2.cvtColor(cv2.resize(frame, (150, 150)), cv2.COLOR_BGR2RGB)
        interpreter.set_tensor(input_index, image[None])
        interpreter.invoke()
        score = interpreter.get_tensor(output_index)[0, 0]
        csv.writer(file).writerow([datetime.datetime.now(datetime.UTC).isoformat(), path, score])
