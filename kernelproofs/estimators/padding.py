"""A fitted model for sparse rows with more features than it has seen. Its training rows are 0 in those."""

from __future__ import annotations

from copy import copy
from typing import Any

import scipy.sparse as sp

from kernelproofs.codegen.sparse.compiled import ignores_added_zeros
from kernelproofs.errors import InputError
from kernelproofs.estimators import kernels


def widened(model: Any, features: int) -> Any:
    """A copy that predicts from this many features. Dropping the new ones from the rows would change distances."""
    fitted = model.n_features_in_
    kernel = None if kernels.is_precomputed(model.kernel_) else kernels.formula(model.kernel_, fitted)
    if kernel is None or kernel.per_feature or not ignores_added_zeros(kernel, fitted):
        raise InputError(
            f"the rows have {features:,} features and the model has {fitted:,}, but its kernel depends on their number"
        )
    wide = copy(model)
    wide.n_features_in_, wide._points = features, _padded(model._points, features)
    if getattr(model, "_coef", None) is not None:
        wide._coef = _padded(model._coef, features)
    return wide


def _padded(rows: Any, features: int) -> sp.csr_array:
    rows = sp.csr_array(rows)
    return sp.csr_array((rows.data, rows.indices, rows.indptr), (rows.shape[0], features))
