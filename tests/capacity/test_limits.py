"""Sizes past the limits are refused at once."""

import pytest

import kernelproofs as kp


def test_a_huge_dimension_builds_no_points():
    with pytest.raises(kp.UndecidedError, match="10,000 dimensions"):
        kp.vc_dimension("dot(x,z)", dim=10**12)
    with pytest.raises(kp.InputError, match="at most 100,000,000"):
        kp.vc_dimension("dot(x,z)", dim=10**12, domain="binary")


@pytest.mark.parametrize("option", ["bias", "params", "n_jobs", "progress"])
def test_a_huge_option_is_named_briefly(option):
    with pytest.raises(kp.InputError, match="bits"):
        kp.count_labelings([[0], [1]], "dot(x,z)", **{option: [10**5000]})
