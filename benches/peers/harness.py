"""Timing of both sides by one rule, and the exchange of arrays with the Rust side."""

import functools
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROOT = Path(__file__).resolve().parents[2]
REPEAT_FOR_SECONDS = 1.5

T = TypeVar("T")
Array = NDArray[Any]


@dataclass(frozen=True)
class Comparison:
    """One row of the table. `target` is the ratio that the project aims for."""

    job: str
    ours_seconds: float
    peer: str
    peer_seconds: float
    target: float
    difference: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.ours_seconds


Job = Callable[[], Iterable[Comparison]]


def best_time(job: Callable[[], T]) -> tuple[float, T]:
    """The best time of `job`, repeated until REPEAT_FOR_SECONDS have passed, and its result."""
    began = time.perf_counter()
    best = float("inf")
    while True:
        start = time.perf_counter()
        result = job()
        end = time.perf_counter()
        best = min(best, end - start)
        if end - began > REPEAT_FOR_SECONDS:
            return best, result


def agreement(ours: ArrayLike, theirs: ArrayLike, within: float) -> float:
    """The largest difference between two answers, which must not exceed `within`."""
    difference = float(np.max(np.abs(np.asarray(ours) - np.asarray(theirs))))
    if not difference <= within:
        raise AssertionError(f"the answers differ by {difference:.2e}, more than {within:.0e}")
    return difference


@functools.cache
def executable(tree: Path) -> str:
    """Builds the Rust side with cargo's default release flags."""
    build = ["cargo", "build", "--release", "--bench", "ours", "--message-format", "json"]
    output = subprocess.run(build, cwd=tree, check=True, stdout=subprocess.PIPE, text=True).stdout
    paths = (json.loads(line).get("executable") for line in output.splitlines())
    return str(next(path for path in paths if path))


def ours(
    area: str, job: str, inputs: Mapping[str, Array], **settings: object
) -> tuple[float, dict[str, Array]]:
    """Runs `job` of `ours/<area>.rs`, and returns its best time and its output arrays."""
    return ours_in(ROOT, area, job, inputs, **settings)


def ours_in(
    tree: Path, area: str, job: str, inputs: Mapping[str, Array], **settings: object
) -> tuple[float, dict[str, Array]]:
    """The same with the library in another `tree`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for key, array in inputs.items():
            np.save(folder / f"in-{key}.npy", array)
        settings["repeat_for_seconds"] = REPEAT_FOR_SECONDS
        (folder / "settings.json").write_text(json.dumps(settings))
        subprocess.run([executable(tree), area, job, name], check=True)
        outputs = {path.stem.removeprefix("out-"): np.load(path) for path in folder.glob("out-*")}
        return float((folder / "seconds").read_text()), outputs
