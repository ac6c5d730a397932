"""Comparisons for qkernel-spectra."""

from harness import Job

JOBS: dict[str, Job] = {}
