"""Comparisons for qkernel-learn."""

from harness import Job

JOBS: dict[str, Job] = {}
