"""Runs the notebooks in a real evcxr kernel, and fails on any cell's error.

Needs `evcxr_jupyter` on PATH, and the packages in requirements.txt. With --save, the outputs are
written back into the notebooks.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.manager import start_new_kernel

HERE = Path(__file__).resolve().parent
CELL_SECONDS = 1200
OUTPUT_KINDS = ("stream", "execute_result", "display_data", "error")

# What a notebook may rely on, as cells with the status that each must end in. They follow the tour.
THREADS = 'std::fs::read_dir("/proc/self/task")?.count()'
PROMISES = [
    ("ok", f"let threads = {THREADS};"),
    ("ok", "let kept = FeatureMap::iqp(16).bandwidth(0.01).gram(&train.x)?;"),
    ("error", "FeatureMap::iqp(3).gram(&train.x)?"),
    ("ok", "let spectrum = Spectrum::of(&kept)?; let more = kept.extend(&test.x)?;"),
    ("ok", f"assert_eq!((kept.nrows(), more.nrows(), threads), (800, 1000, {THREADS}));"),
]


@contextmanager
def kernel(build: Path) -> Iterator[Any]:
    """A fresh kernel. Those that share a `build` folder compile the library once."""
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "kernels", "rust", "kernel.json")
        spec.parent.mkdir(parents=True)
        command = ["evcxr_jupyter", "--control_file", "{connection_file}"]
        spec.write_text(json.dumps({"argv": command, "display_name": "Rust", "language": "rust"}))
        os.environ.update(JUPYTER_PATH=folder, EVCXR_TMPDIR=str(build), RUST_BACKTRACE="0")
        manager, client = start_new_kernel(kernel_name="rust", cwd=HERE, startup_timeout=300)
        try:
            yield client
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def execute(client: Any, source: str, expected: str = "ok") -> list[Any]:
    outputs = []

    def collect(message: dict[str, Any]) -> None:
        building = "Compiling" in message["content"].get("text", "")
        if message["msg_type"] in OUTPUT_KINDS and not building:
            outputs.append(nbformat.v4.output_from_msg(message))  # type: ignore[no-untyped-call]

    reply = client.execute_interactive(source, output_hook=collect, timeout=CELL_SECONDS)
    # A `?` that fails or a panic is reported on standard error, under the status "ok".
    complained = any(output.get("name") == "stderr" for output in outputs)
    status = "error" if complained else reply["content"]["status"]
    if status != expected:
        sys.exit(f"this cell ended in {status}, not {expected}:\n{source}\n\n{outputs}")
    return outputs


def run(path: Path, build: Path, save: bool) -> int:
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    with kernel(build) as client:
        for number, cell in enumerate(cells, start=1):
            cell.outputs, cell.execution_count = execute(client, cell.source), number
        if path.stem == "tour":
            for status, source in PROMISES:
                execute(client, source, status)
    if save:
        nbformat.write(notebook, path)  # type: ignore[no-untyped-call]
    return len(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, default=sorted(HERE.glob("*.ipynb")))
    parser.add_argument("--save", action="store_true")
    parser.add_argument("--build", type=Path, help="a folder to keep, outside any cargo workspace")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for path in arguments.notebooks:
            cells = run(path, arguments.build or Path(scratch), arguments.save)
            print(f"{path.name}: {cells} cells ran", flush=True)


if __name__ == "__main__":
    main()
