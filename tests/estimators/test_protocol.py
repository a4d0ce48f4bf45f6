import pytest
from sklearn.utils.estimator_checks import check_estimator

import kernelproofs as kp

NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "KernelNearestCentroid", "KernelNeighborsClassifier"]
# Their weights make nu = 0.5 infeasible.
INFEASIBLE_NU = {
    "check_class_weight_classifiers",
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
}


@pytest.mark.parametrize("name", NAMES)
def test_scikit_learns_checks(name):
    results = check_estimator(getattr(kp, name)(), on_fail=None, on_skip=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 40
    assert set(failed) <= (INFEASIBLE_NU if name == "NuSVC" else set()), failed
    assert all("nu is infeasible" in str(error) for error in failed.values())


def test_scikit_learns_checks_with_probabilities():
    results = check_estimator(kp.SVC(probability=True), on_fail=None, on_skip=None)
    failed = {result["check_name"]: str(result["exception"]) for result in results if result["status"] == "failed"}
    # Copies of a row fall in different folds, and a row with a weight in one.
    assert all(name.startswith("check_sample_weight_equivalence") for name in failed), failed
    assert all("predict_proba" in message for message in failed.values())
