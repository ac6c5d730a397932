"""Comparisons for qkernel-data."""

from harness import Job

JOBS: dict[str, Job] = {}
