"""Writes scikit_learn.json: what scikit-learn makes of seeded random data."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

TRAIN, TEST = 60, 8
KERNELS: dict[str, dict[str, float]] = {
    "rbf": {"gamma": 0.3},
    "linear": {},
    "polynomial": {"degree": 3, "gamma": 0.2, "coef0": 1.5},
}

random = np.random.default_rng(0)
x = random.normal(size=(TRAIN + TEST, 3)).round(3)


def matrices(kernel: str) -> tuple[NDArray[Any], NDArray[Any]]:
    whole = pairwise_kernels(x, x[:TRAIN], metric=kernel, **KERNELS[kernel])
    return whole[:TRAIN], whole[TRAIN:]


def svm(kernel: str, cuts: list[float], c: float, weights: Any) -> dict[str, Any]:
    noisy = x[:TRAIN, 0] + 0.5 * x[:TRAIN, 1] ** 2 + 0.5 * random.normal(size=TRAIN)
    y = np.array([9, 2, 5, 7])[np.digitize(noisy, cuts)]
    gram, block = matrices(kernel)
    model = SVC(
        kernel="precomputed", C=c, class_weight=weights, tol=1e-10, decision_function_shape="ovo"
    ).fit(gram, y)
    decisions = model.decision_function(block).reshape(TEST, -1)
    return {
        "kernel": kernel,
        "y": y.tolist(),
        "c": c,
        "balanced": weights == "balanced",
        "weights": list(weights.items()) if isinstance(weights, dict) else [],
        # With more than two classes, a positive value of scikit-learn's favours the first.
        "decisions": (decisions if len(cuts) == 1 else -decisions).tolist(),
        "predictions": model.predict(block).tolist(),
        "support": model.support_.tolist(),
    }


def ridge(kernel: str, outputs: int, alpha: float) -> dict[str, Any]:
    y = (np.sin(x[:, :outputs]) + 0.1 * random.normal(size=(len(x), outputs))).round(3)
    gram, block = matrices(kernel)
    predictions = KernelRidge(kernel="precomputed", alpha=alpha).fit(gram, y[:TRAIN]).predict(block)
    return {
        "kernel": kernel,
        "y": y.tolist(),
        "ridge": alpha,
        "predictions": predictions.reshape(TEST, outputs).tolist(),
        "mean_squared_error": metrics.mean_squared_error(y[TRAIN:], predictions),
        "r_squared": metrics.r2_score(y[TRAIN:], predictions),
    }


def scores() -> dict[str, Any]:
    truth, guesses = random.choice(3, size=(2, 40), p=[0.6, 0.3, 0.1])
    tied = (truth > 0) + random.integers(4, size=40) / 2
    return {
        "truth": truth.tolist(),
        "guesses": guesses.tolist(),
        "scores": tied.tolist(),
        "accuracy": metrics.accuracy_score(truth, guesses),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, guesses),
        "auc": metrics.roc_auc_score(truth > 0, tied),
    }


fixture = {
    "scikit_learn": sklearn.__version__,
    "train": x[:TRAIN].tolist(),
    "test": x[TRAIN:].tolist(),
    "svm": [
        svm("rbf", [0.5], 1.0, None),
        svm("rbf", [0.5], 0.001, None),
        svm("rbf", [1.5], 50.0, "balanced"),
        svm("linear", [0.0], 0.3, {9: 4.0}),
        svm("polynomial", [0.0, 1.0], 2.0, None),
        svm("rbf", [-0.7, 0.5, 1.5], 5.0, "balanced"),
    ],
    "ridge": [ridge("rbf", 1, 1e-3), ridge("linear", 2, 1.0), ridge("polynomial", 3, 0.1)],
    "metrics": scores(),
}
Path(__file__).with_name("scikit_learn.json").write_text(json.dumps(fixture) + "\n")
