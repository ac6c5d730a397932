"""Comparisons for qkernel-sim."""

from harness import Job

JOBS: dict[str, Job] = {}
