"""Times our SVC beside scikit-learn's and, if it is installed, scikit-learn-intelex's."""

import importlib
import importlib.util
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
import typer
from sklearn import datasets
from sklearn.preprocessing import scale

from kernelproofs.cli import exits
from kernelproofs.cli.shared import reporting_errors
from kernelproofs.errors import InputError

_QUERIES = 4000
_SETTLING = 0.3  # seconds for the last contender's threads to stop spinning


def benchmark(
    files: Annotated[list[Path] | None, typer.Argument(help="LIBSVM files. Without any, built-in data.")] = None,
    rows: Annotated[int, typer.Option(min=100, help="Rows in each generated data set.")] = 15_000,
    cost: Annotated[float, typer.Option(help="The penalty C.")] = 10.0,
    gamma: Annotated[float | None, typer.Option(help="By default, scikit-learn's 'scale'.")] = None,
) -> None:
    """Print seconds to fit and to predict with the RBF kernel, and the ratio to the fastest peer."""
    modules = ["kernelproofs", "sklearn.svm", *(["sklearnex.svm"] if importlib.util.find_spec("sklearnex") else [])]
    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    typer.echo(f"{'data':28}{'fit':>8}{'peer':>8}{'ratio':>7}{'predict':>10}{'peer':>8}{'ratio':>7}{'agree':>8}")
    for name, X, y in _read(files) if files else _built_in(rows):
        (fit, predict, ours), *peers = (_race(module, X, y, C=cost, gamma=gamma or "scale") for module in modules)
        peer_fit, peer_predict = (min(peer[k] for peer in peers) for k in (0, 1))
        typer.echo(
            f"{f'{name} {X.shape[0]}x{X.shape[1]}':28}{fit:8.3f}{peer_fit:8.3f}{peer_fit / fit:7.1f}"
            f"{predict:10.4f}{peer_predict:8.4f}{peer_predict / predict:7.1f}{np.mean(ours == peers[0][2]):8.1%}"
        )


def _race(module: str, X: Any, y: Any, **options: Any) -> tuple[float, float, Any]:
    time.sleep(_SETTLING)
    model = importlib.import_module(module).SVC(**options)
    fit, _ = _fastest(lambda: model.fit(X, y))
    return fit, *_fastest(lambda: model.predict(X[:_QUERIES]))


def _fastest(run: Callable[[], Any]) -> tuple[float, Any]:
    """The best of two to five runs, so the first may pay for compiling."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 2):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def _built_in(rows: int) -> Iterator[tuple[Any, ...]]:
    for name, load in (("breast cancer", datasets.load_breast_cancer), ("digits", datasets.load_digits)):
        X, y = load(return_X_y=True)
        yield name, scale(X), y
    yield "moons", *datasets.make_moons(rows, noise=0.3, random_state=0)
    for features in (20, 300):
        yield "clusters", *datasets.make_classification(rows, features, n_informative=10, random_state=0)
    words = sp.csr_matrix(sp.random(rows // 3, 5000, density=0.006, random_state=0))
    yield "sparse", words, words @ np.random.default_rng(0).normal(size=5000) > 0


def _read(files: list[Path]) -> Iterator[tuple[str, Any, Any]]:
    for file in files:
        try:
            X, y = datasets.load_svmlight_file(file)
        except (OSError, ValueError) as error:
            raise InputError(f"{file} cannot be read as a LIBSVM file: {error}") from None
        # scikit-learn takes only 32-bit indices.
        yield file.stem, sp.csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape), y


if __name__ == "__main__":
    exits.run(lambda: typer.run(reporting_errors(benchmark)))
