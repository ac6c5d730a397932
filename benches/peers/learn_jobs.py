"""Comparisons for qkernel-learn."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import joblib
import numpy as np
from harness import Array, Comparison, Job, agreement, best_time, ours
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

CS = [0.006, 0.015, *(2.0**power for power in range(-5, 11))]
RIDGES = np.logspace(-6, 2, 20).tolist()
GAMMA = 0.01


def problem(rows: int, classes: int = 2) -> tuple[Array, Array, Array]:
    """Rows with a falling spectrum like that of images, their classes, and a smooth target."""
    random = np.random.default_rng(0)
    directions = random.normal(size=(22, classes + 1))
    x = random.normal(size=(rows, 22)) * 4 / np.sqrt(np.arange(1, 23))
    waves = np.sin(x @ directions / 8) + 0.15 * random.normal(size=(rows, classes + 1))
    return x, waves[:, 1:].argmax(axis=1).astype(float), waves[:, 0]


def grid_search(model: Any, grid: dict[str, list[float]], scoring: str, folds: Array) -> Any:
    """libsvm has no threads of its own but releases the GIL; KernelRidge has BLAS's threads."""
    jobs = os.cpu_count() if isinstance(model, SVC) else None
    return GridSearchCV(model, grid, scoring=scoring, cv=PredefinedSplit(folds), n_jobs=jobs)


def svm_search(rows: int, classes: int = 2) -> Iterable[Comparison]:
    x, y, _ = problem(rows, classes)
    gram = rbf_kernel(x, gamma=GAMMA)
    seconds, result = ours("learn", "svm-search", {"gram": gram, "y": y}, penalties=CS)
    search = grid_search(SVC(kernel="precomputed"), {"C": CS}, "balanced_accuracy", result["folds"])
    with joblib.parallel_config(backend="threading"):
        theirs, fitted = best_time(lambda: search.fit(gram, y))
    difference = agreement(result["scores"], fitted.cv_results_["mean_test_score"], 0.01)
    job = f"SVM, 18 values of C × 5 folds, {rows:,} rows, {classes} classes"
    yield Comparison(job, seconds, "scikit-learn", theirs, 5, difference)


def svm_fit() -> Iterable[Comparison]:
    for rows, classes, c in [(31, 2, 1), (800, 2, 1), (5000, 2, 1), (5000, 2, 100), (2003, 10, 10)]:
        x, y, _ = problem(rows, classes)
        gram = rbf_kernel(x, gamma=GAMMA)
        seconds, result = ours("learn", "svm-fit", {"gram": gram, "y": y}, c=c)
        svc = SVC(kernel="precomputed", C=c, decision_function_shape="ovo")
        theirs, model = best_time(partial(svc.fit, gram, y))
        decisions = model.decision_function(gram).reshape(rows, -1) * (1 if classes == 2 else -1)
        difference = agreement(result["decisions"], decisions, 0.02)
        job = f"SVM fit, {rows:,} rows, {classes} classes, C = {c}"
        yield Comparison(job, seconds, "scikit-learn", theirs, 2, difference)


def svm_rbf() -> Iterable[Comparison]:
    x, y, _ = problem(5000)
    model = SVC(C=10, gamma=GAMMA)
    seconds, result = ours("learn", "svm-rbf-fit", {"x": x, "y": y}, c=10, gamma=GAMMA)
    theirs, _ = best_time(lambda: model.fit(x, y))
    difference = agreement(result["decisions"][:, 0], model.decision_function(x), 0.02)
    yield Comparison("RBF SVM fit from 5,000 rows", seconds, "scikit-learn", theirs, 2, difference)
    for rows in (1, 5000):
        inputs = {"x": x, "y": y, "test": x[:rows]}
        seconds, result = ours("learn", "svm-rbf-decide", inputs, c=10, gamma=GAMMA)
        theirs, decisions = best_time(partial(model.decision_function, x[:rows]))
        difference = agreement(result["decisions"][:, 0], decisions, 0.02)
        job = f"RBF SVM decisions for {rows:,} row(s)"
        yield Comparison(job, seconds, "scikit-learn", theirs, 2, difference)


def ridge_search() -> Iterable[Comparison]:
    for rows in (800, 2000):
        x, _, y = problem(rows)
        gram = rbf_kernel(x, gamma=GAMMA)
        seconds, result = ours("learn", "ridge-search", {"gram": gram, "y": y}, penalties=RIDGES)
        model, grid = KernelRidge(kernel="precomputed"), {"alpha": RIDGES}
        search = grid_search(model, grid, "neg_mean_squared_error", result["folds"])
        theirs, fitted = best_time(partial(search.fit, gram, y))
        difference = agreement(result["scores"], -fitted.cv_results_["mean_test_score"], 1e-8)
        job = f"Ridge, 20 values × 5 folds, {rows:,} rows"
        yield Comparison(job, seconds, "scikit-learn", theirs, 5, difference)


def ridge_fit() -> Iterable[Comparison]:
    for rows in (797, 4000):
        x, _, y = problem(rows)
        gram = rbf_kernel(x, gamma=GAMMA)
        seconds, result = ours("learn", "ridge-fit", {"gram": gram, "y": y}, ridge=0.1)
        theirs, model = best_time(
            partial(KernelRidge(kernel="precomputed", alpha=0.1).fit, gram, y)
        )
        difference = agreement(result["weights"][:, 0], model.dual_coef_, 1e-8)
        yield Comparison(
            f"Ridge fit, {rows:,} rows", seconds, "scikit-learn", theirs, 2, difference
        )


def rbf_gram() -> Iterable[Comparison]:
    for x in problem(4000)[0], np.random.default_rng(0).random((2003, 784)):
        seconds, result = ours("learn", "rbf-gram", {"x": x}, gamma=GAMMA)
        theirs, gram = best_time(partial(rbf_kernel, x, gamma=GAMMA))
        difference = agreement(result["gram"], gram, 1e-13)
        job = f"RBF Gram matrix, {len(x):,} rows of {x.shape[1]} features"
        yield Comparison(job, seconds, "scikit-learn", theirs, 2, difference)


JOBS: dict[str, Job] = {
    "learn-svm-search-800": partial(svm_search, 800),
    "learn-svm-search-5000": partial(svm_search, 5000),
    "learn-svm-search-classes": partial(svm_search, 1201, 7),
    "learn-svm-fit": svm_fit,
    "learn-svm-rbf": svm_rbf,
    "learn-ridge-search": ridge_search,
    "learn-ridge-fit": ridge_fit,
    "learn-rbf-gram": rbf_gram,
}
