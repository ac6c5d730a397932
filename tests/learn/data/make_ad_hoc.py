"""Writes ad_hoc.json: three draws of Qiskit Machine Learning's `ad_hoc_data(40, 20, 2, 0.3)`."""

import json
from pathlib import Path

from qiskit_machine_learning.datasets import ad_hoc_data
from qiskit_machine_learning.utils import algorithm_globals


def draw(seed: int) -> dict[str, list[float]]:
    """The 80 training rows and then the 40 test rows, with the two angles of each in turn."""
    algorithm_globals.random_seed = seed
    train_x, train_y, test_x, test_y = ad_hoc_data(40, 20, 2, 0.3, one_hot=False)
    return {
        "x": [round(float(angle), 6) for angle in [*train_x.flat, *test_x.flat]],
        "y": [float(label) for label in [*train_y, *test_y]],
    }


if __name__ == "__main__":
    draws = [draw(seed) for seed in range(3)]
    Path(__file__).with_name("ad_hoc.json").write_text(json.dumps(draws) + "\n")
