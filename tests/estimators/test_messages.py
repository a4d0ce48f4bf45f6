import pickle

import numpy as np
import pytest

import kernelproofs as kp
from kernelproofs.cli.datasets import in_command_terms
from kernelproofs.estimators.machine import HardMarginError
from kernelproofs.estimators.messages import DataError, Term

X, Y = np.array([[0.0], [1.0], [1.0], [2.0]]), [0, 0, 1, 1]


def test_an_error_keeps_its_class_and_its_rows_when_pickled():
    with pytest.raises(HardMarginError, match=r"but rows [12] and [12] conflict") as caught:
        kp.SVC(C=np.inf).fit(X, Y)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, ValueError)
    assert (type(copy), copy.args) == (HardMarginError, (str(caught.value),))
    with pytest.raises(kp.InputError, match=r"but rows 1[12] and 1[12] conflict"), in_command_terms(np.arange(10, 14)):
        raise copy


def test_a_command_rewords_only_the_rows_and_terms():
    error = DataError("the label 'row 1 of X' is in ", np.arange(22), " of ", Term.DATA)
    with pytest.raises(kp.InputError) as caught, in_command_terms(np.arange(100, 122)):
        raise error
    assert str(error).endswith("18, 19 and 2 more of X")
    assert str(caught.value).startswith("the label 'row 1 of X' is in rows 100, 101, ")
    assert str(caught.value).endswith("118, 119 and 2 more of the data")
