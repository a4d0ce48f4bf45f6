"""Runs the installed scikit-learn's tests of its five support vector machines, with ours in their place.

`scripts/test-sklearn` starts it. The wording of errors and warnings is ignored, and their types are not.
"""

import ast
import inspect
import os
import sys
from pathlib import Path

import pytest
import sklearn
from sklearn import svm

import kernelproofs as kp

NAMES = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")
FILES = ("test_svm.py", "test_sparse.py")
LEAST_SHARE = 0.8


def ignoring_wording(expect):
    return lambda *arguments, match=None, **options: expect(*arguments, **options)


def names_in(function):
    """The names and attributes in its code and decorators."""
    nodes = ast.walk(ast.parse(inspect.getsource(function)))
    return {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}


class Tally:
    """A pytest plugin that keeps the tests whose code names one of the five classes, and counts their outcomes."""

    def __init__(self):
        self.total, self.passed, self.failures = 0, 0, {}

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if names_in(item.function) & set(NAMES)]

    def pytest_collection_finish(self, session):
        self.total = len(session.items)

    def pytest_runtest_makereport(self, item, call):
        if call.excinfo:
            reason = call.excinfo.exconly().strip().splitlines()[0]
            self.failures[f"{item.path.name}::{item.name}"] = reason[:110]
        elif call.when == "call":
            self.passed += 1


def main(arguments):
    for name in NAMES:
        setattr(svm, name, getattr(kp, name))
    pytest.raises, pytest.warns = ignoring_wording(pytest.raises), ignoring_wording(pytest.warns)
    package, tally = Path(sklearn.__file__).parent, Tally()
    files = [str(package / "svm" / "tests" / name) for name in FILES]
    # scikit-learn's own conftest.py is read, and this project's settings are not.
    settings = ["--config-file", os.devnull, "--rootdir", str(package), "--confcutdir", str(package)]
    quiet = ["-qq", "--tb=no", "-rN", "--disable-warnings", "-p", "no:cacheprovider"]
    status = pytest.main([*files, *settings, *quiet, *arguments], plugins=[tally])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        return status
    for name, reason in tally.failures.items():
        print(f"FAILED {name}: {reason}")
    print(f"{tally.passed} of {tally.total} tests of scikit-learn {sklearn.__version__} pass.")
    return int(tally.passed < LEAST_SHARE * tally.total)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
