"""One call of a public function on fuzzed input, as a function and its arguments."""

import kernelproofs as kp
from kernelproofs.formula.domains import DOMAINS
from tests.fuzz import inputs

POINTS = [[0, 0], [1, 0], [0, 1], [2, 3]]


def _setting(source, dims):
    domain = source.choice(["real"] * 8 + list(DOMAINS))
    return {"dim": source.choice(dims), "domain": domain, "assume": inputs.conditions(source)}


def prove(source):
    declared = {"vectors": ["u", "v"], "matrices": {"A": "spd", "B": "spd"}, "functions": None}
    setting = {"dim": source.choice(["n", "n", 1, 2, 300, 10**12]), "assume": inputs.conditions(source)}
    return kp.prove, inputs.spoiled(source, {"claim": inputs.claim(source), **declared, **setting})


def check_psd(source):
    question = {"kernel": inputs.kernel(source), "kind": source.choice(["psd", "psd", "strict", "conditional"])}
    return kp.check_psd, inputs.spoiled(source, question | _setting(source, ["n", "n", 1, 2, 4000, 10**12]))


def feature_map(source):
    kernel = inputs.kernel(source)
    series = {"order": source.choice([0, 2, 200]), "radius": source.choice([None, None, *inputs.NUMBERS[:12]])}
    params = {"c": source.choice(inputs.NUMBERS)} if "c" in inputs.words(kernel) else None
    return kp.feature_map, inputs.spoiled(
        source, {"kernel": kernel, "params": params, **series, **_setting(source, [1, 2])}
    )


def count_labelings(source):
    return kp.count_labelings, inputs.spoiled(source, {"points": POINTS, "kernel": inputs.kernel(source), "bias": True})


def shatters(source):
    return kp.shatters, inputs.spoiled(source, {"points": POINTS, "kernel": inputs.kernel(source), "bias": False})


def vc_dimension(source):
    return kp.vc_dimension, inputs.spoiled(
        source, {"kernel": inputs.kernel(source), "dim": source.choice([1, 2, 10**12])}
    )


def _fitted(kernel, kernel_params):
    return kp.SVC(kernel=kernel, kernel_params=kernel_params).fit(POINTS, [0, 1, 1, 0]).n_support_.tolist()


def fit(source):
    kernel = inputs.kernel(source)
    params = {"c": source.choice([1, -1, 1e300, 1e-300])} if "c" in inputs.words(kernel) else None
    return _fitted, inputs.spoiled(source, {"kernel": kernel, "kernel_params": params})


def verify(source):
    return kp.verify, {"text": inputs.derivation(source)}


def replay(source):
    return kp.replay, {"record": inputs.damaged(source, source.choice(inputs.RECORDS))}


def contradicted(record, timeout):
    """Whether a fresh search, which does not see the record's evidence, reaches the opposite verdict."""
    if record["kind"] == "identity":
        declared = {key: record.get(key) for key in ("dim", "vectors", "matrices", "assume", "functions")}
        verdict = kp.prove(record["claim"], **declared, timeout=timeout)
    elif record["kind"] == "kernel" or record["points"] == "any":
        kind = record.get("definiteness", "psd")
        verdict = kp.check_psd(record["claim"], record["dim"], record["domain"], record["assume"], timeout, kind=kind)
    else:
        given = {key: record[key] for key in ("bias", "params", "domain")}
        count = kp.count_labelings(record["points"], record["claim"], **given)
        return (count == 2 ** len(record["points"])) != (record["status"] == "proved")
    return {verdict.status, record["status"]} == {"proved", "refuted"}
