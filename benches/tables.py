"""Writes scikit-learn's small public tables as CSV files, for `cargo bench --bench tuning`.

Usage: python benches/tables.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from sklearn import datasets

TABLES = ["iris", "wine", "breast_cancer", "digits", "diabetes"]


def write(folder: Path, name: str) -> None:
    """The label is the column `y`, and no column is scaled."""
    settings = {"scaled": False} if name == "diabetes" else {}
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True, **settings)
    header = ",".join([*(f"x{column}" for column in range(x.shape[1])), "y"])
    table = np.column_stack([x, y])
    np.savetxt(folder / f"{name}.csv", table, "%.10g", ",", header=header, comments="")


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    for table_name in TABLES:
        write(target, table_name)
