"""Times qkernel beside the best public tools and checks that their answers agree.

Start it through `benches/peers/run`, which installs the peers.
"""

import argparse

import data_jobs
import learn_jobs
import qiskit_checks
import release_jobs
import sim_jobs
import spectra_jobs
import training_jobs
from harness import Comparison

JOBS = sim_jobs.JOBS | qiskit_checks.JOBS | spectra_jobs.JOBS | data_jobs.JOBS | learn_jobs.JOBS
JOBS |= training_jobs.JOBS | release_jobs.JOBS


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):,g} {unit}"


def row(result: Comparison) -> str:
    ratio = f"{float(f'{result.ratio:.3g}'):,g}×"
    missed = "" if result.ratio >= result.target else " **missed**"
    target = f"{result.target:.3g}×{missed}" if result.target else "–"
    ours, theirs = duration(result.ours_seconds), duration(result.peer_seconds)
    cells = [result.job, ours, result.peer, theirs, ratio, target, f"{result.difference:.0e}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="*", help=f"start of a job's name: {', '.join(JOBS)}")
    prefixes = tuple(parser.parse_args().prefix) or ("",)
    chosen = [job for name, job in JOBS.items() if name.startswith(prefixes)]
    if not chosen:
        parser.error(f"no job starts with {' or '.join(prefixes)}")
    print("| Job | qkernel | Fastest peer | Its time | Ratio | Target | Difference |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for job in chosen:
        for result in job():
            print(row(result), flush=True)


if __name__ == "__main__":
    main()
