"""A file that is not what `save` wrote gives a clear error, or a model that is safe to use."""

import copy
import pickle
import random
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import kernelproofs as kp
from tests.storage.cases import DATA, X, Y, edit, fitted, outputs, pack, unpack

STORED = sorted((Path(__file__).parents[1] / "stored").glob("model-*.kpm"))
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    29,
    31,
    2**31 - 1,
    10**400,
    0.5,
    float("nan"),
    "",
    "os.system",
    "precomputed",
    "x[9]",
]
ODD += ["<f8", "<i8", "|O", "<U1", "F", "SVR", "SVC", [], [0], [[]], [1, 1], [0, 2**62], {}, {"float": "inf"}]
ODD += [{"dict": []}, {"dict": [[[], 1]]}, {"objects": [1, "a", None]}, {"tuple": [1]}, "\ud800"]


@pytest.fixture
def path(tmp_path):
    kp.save(fitted(kp.SVC), tmp_path / "model")
    return tmp_path / "model"


def test_a_truncated_file_is_refused(path):
    content = path.read_bytes()
    for size in [*range(0, len(content), 97), len(content) - 1]:
        path.write_bytes(content[:size])
        with pytest.raises(kp.InputError, match="truncated"):
            kp.load(path)


def test_a_changed_byte_is_refused_or_harmless(path):
    content, expected, draw = path.read_bytes(), kp.load(path).decision_function(X), random.Random(0)
    for _ in range(300):
        changed = bytearray(content)
        changed[draw.randrange(len(content))] ^= 1 << draw.randrange(8)
        path.write_bytes(changed)
        with suppress(kp.InputError):
            assert np.array_equal(kp.load(path).decision_function(X), expected)


def test_foreign_files_are_refused(path, tmp_path):
    np.savez(tmp_path / "arrays.npz", X)
    path.write_bytes(pickle.dumps(fitted(kp.SVC)))
    for other, cause in [(path, "not a kernelproofs"), (tmp_path / "arrays.npz", "not a kernelproofs")]:
        with pytest.raises(kp.InputError, match=cause):
            kp.load(other)
    for other, cause in [(tmp_path, "not a file"), (tmp_path / "none", "No such file"), (None, "not a path")]:
        with pytest.raises(kp.InputError, match=cause):
            kp.load(other)


def test_a_newer_file_is_refused_before_it_is_interpreted(path):
    edit(path, lambda document: document.update(version=3, points={**document["points"], "type": "new"}))
    with pytest.raises(kp.InputError, match=r"newer format 3.*upgrade"):
        kp.load(path)


def test_a_bomb_is_refused_but_an_ordinary_compressed_file_opens(path):
    document, members = unpack(path)
    pack(path, document, members, zipfile.ZIP_DEFLATED)
    assert kp.load(path).verdict_
    pack(path, document, {**members, "arrays/1": bytes(2**24)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(kp.InputError, match="would unpack"):
        kp.load(path)


@pytest.mark.parametrize(
    ("kind", "form", "place"),
    [
        (kp.SVC, "dense", ["support"]),
        (kp.SVC, "dense", ["support_counts"]),
        (kp.SVR, "precomputed", ["points"]),
        (kp.SVC, "sparse", ["points", "columns"]),
        (kp.SVC, "sparse", ["points", "pointers"]),
        (kp.SVC, "sparse", ["coefficients", "columns"]),
        (kp.KernelNeighborsClassifier, "dense", ["labels"]),
    ],
)
@pytest.mark.parametrize("index", [-1, 10**6])
def test_an_index_out_of_range_is_refused(path, kind, form, place, index):
    kp.save(fitted(kind, form), path)
    document, members = unpack(path)
    entry = document[place[0]] if len(place) == 1 else document[place[0]][place[1]]
    array = np.frombuffer(members[entry["member"]], entry["type"]).copy()
    array[1] = index
    pack(path, document, {**members, entry["member"]: array.tobytes()})
    with pytest.raises(kp.InputError, match=place[-1]):
        kp.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"options": {"dict": [["kernel", "rbf"], ["C", 10**400]]}}, "no known form"),
        ({"options": {"dict": [["kernel", "rbf"], ["class_weight", {"dict": [[0, [1]]]}]]}}, "class_weight"),
        ({"options": {"dict": [["kernel", "rbf"], ["predict", 1]]}}, "no option 'predict'"),
        ({"feature_names": ["a", "b", "\ud800"]}, "Unicode"),
        ({"estimator": "os.system"}, "one of SVC"),
        ({"kernel": "x[9]*z[9]"}, "no coordinate 9"),
        ({"features": 4}, "shape"),
    ],
)
def test_a_wrong_entry_is_named(path, change, cause):
    edit(path, lambda document: document.update(change))
    with pytest.raises(kp.InputError, match=cause):
        kp.load(path)


def proved(formula, **question):
    verdict = kp.check_psd(formula, **question)
    assert verdict
    return verdict.to_dict()


@pytest.mark.parametrize(
    "forge",
    [
        lambda d: d["proof"]["proof"].update(premises=[]),
        lambda d: d["proof"].update(version=3),
        lambda d: d["proof"].update(assume=[]),
        lambda d: d.update(proof=proved("dot(x,z)")),
        lambda d: d.update(kernel="exp(gamma*norm(x - z)^2)"),
        lambda d: d.update(parameters={"dict": [["gamma", -1.0]]}),
        lambda d: d.update(proof=proved(d["kernel"], assume=["gamma > 0"], dim=2)),
        lambda d: d.update(proof=proved(d["kernel"], assume=["gamma > 0"], domain="binary")),
        lambda d: d.update(proof=proved(d["kernel"], assume=["gamma = 1"])),
        lambda d: d.update(proof=kp.check_psd(d["kernel"], assume=["gamma < 0"]).to_dict()),
    ],
)
def test_a_proof_that_does_not_cover_the_model_is_dropped(path, forge):
    edit(path, forge)
    with pytest.warns(UserWarning, match="verdict_ is None"):
        assert kp.load(path).verdict_ is None


def test_a_verdicts_words_do_not_come_from_the_file(path):
    expected = str(kp.load(path).verdict_)
    edit(path, lambda document: document["proof"].update(reading=["anything is valid"], notes=["trust me"]))
    assert str(kp.load(path).verdict_) == expected


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield node, key
        yield from places(child)


def mutate(document, members, draw):
    """Replace, remove or exchange an entry, or change an array's bytes."""
    proof, move = document.get("proof"), draw.random()
    every = list(places(proof if proof and draw.random() < 0.1 else {**document, "proof": None}))
    (node, key), (other, name) = draw.choice(every), draw.choice(every)
    node, other = (document if isinstance(part, dict) and "format" in part else part for part in (node, other))
    if move < 0.5:
        node[key] = copy.deepcopy(draw.choice(ODD))
    elif move < 0.6:
        node.pop(key, None) if isinstance(node, dict) else node.pop(key)
    elif move < 0.8:
        with suppress(KeyError):
            node[key], other[name] = copy.deepcopy(other[name]), copy.deepcopy(node[key])
    elif content := bytearray(members[member := draw.choice(list(members))]):
        content[draw.randrange(len(content))] = draw.choice([0, 1, 2, 127, 255])
        members[member] = bytes(content)


def use(model):
    last = model[-1] if hasattr(model, "steps") else model
    if last is not model:
        names = getattr(model[0], "categories_", None)
        model.predict({name: [own[0] if own else 1] for name, own in names.items()} if names else X)
    data = DATA["precomputed" if last.kernel_ == "precomputed" else "dense"]
    outputs(last, data)
    kp.certify(last, data, Y)


def fuzz(source, path, seeds):
    """How many mutants were refused. Any error but InputError escapes."""
    refused = 0
    for seed in seeds:
        (document, members), draw = unpack(source), random.Random(seed)
        for _ in range(draw.choice([1, 1, 2])):
            mutate(document, members, draw)
        pack(path, document, members)
        with warnings.catch_warnings(action="ignore"):
            try:
                model = kp.load(path)
            except kp.InputError:
                refused += 1
                continue
            with suppress(kp.InputError):
                use(model)
    return refused


@pytest.mark.parametrize("source", STORED, ids=lambda source: source.stem)
def test_only_clear_errors_come_from_mutated_files(source, tmp_path):
    assert fuzz(source, tmp_path / "model", range(25)) > 5
