"""Times the daemon on Keras's JSON, beside Keras's own model_from_json. It prints a line for bench/run.py per model."""

import importlib.util
import json
import math
from functools import partial

from client import Client, FirstCalls, median_time
from harness import running
from tables import note

SECONDS = 0.3
MODELS = ("VGG16", "ResNet50", "DenseNet201")


def time_model(port: int, name: str) -> None:
    import keras

    model = getattr(keras.applications, name)(weights=None, include_top=False)
    text = model.to_json()
    theirs = median_time(partial(keras.models.model_from_json, text), SECONDS, least_rounds=1)
    client = Client(port)
    ours = median_time(FirstCalls(client, "/block", text.encode()), SECONDS)
    weights = json.loads(client.body())["parameter_count"]
    if weights != sum(math.prod(weight.shape) for weight in model.trainable_weights):
        raise RuntimeError(f"the daemon counts {weights} trainable weights in {name}, and Keras another number")
    print(f"`/block` on {name}'s Keras JSON, {len(text) // 1024} KiB", "`model_from_json`", ours, theirs, sep="\t")


if __name__ == "__main__":
    if importlib.util.find_spec("keras"):
        with running() as daemon:
            for each in MODELS:
                time_model(daemon.port, each)
    else:
        note("Keras is not timed: set KERAS_PYTHON to a Python that has it, and KERAS_BACKEND")
