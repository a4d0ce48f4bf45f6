"""Small fitted models of every kind, and a way to edit their files."""

import json
import zipfile

import numpy as np
import scipy.sparse as sp

import kernelproofs as kp

ESTIMATORS = [
    kp.SVC,
    kp.NuSVC,
    kp.SVR,
    kp.NuSVR,
    kp.OneClassSVM,
    kp.KernelNearestCentroid,
    kp.KernelNeighborsClassifier,
]
X = np.random.default_rng(0).random((30, 3))
Y = np.argsort(np.argsort(X[:, 0] + X[:, 1])) // 10
DATA = {"dense": X, "sparse": sp.csr_array(X * (X > 0.3)), "matrix": sp.csr_matrix(X), "precomputed": X @ X.T}


def fitted(kind, form="dense", kernel="rbf"):
    return kind(kernel="precomputed" if form == "precomputed" else kernel).fit(DATA[form], Y)


def outputs(model, data):
    methods = ("predict", "decision_function", "predict_proba", "score_samples")
    return [getattr(model, method)(data) for method in methods if hasattr(model, method)]


def unpack(path):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    return json.loads(members.pop("model.json")), members


def pack(path, document, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, content in {"model.json": json.dumps(document), **members}.items():
            file.writestr(name, content)


def edit(path, change):
    document, members = unpack(path)
    change(document)
    pack(path, document, members)
