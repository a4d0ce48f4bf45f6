"""Reads the claims that the tests share."""

import json
from pathlib import Path

HERE = Path(__file__).parent


def from_table(name):
    """(truth, claim, keyword arguments) for each line of a table such as textbook.txt."""
    lines = [line for line in (HERE / name).read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    return [from_line(line) for line in lines]


def from_line(line):
    truth, claim, declared, assumed, dim = [part.strip() for part in [*line.split("|"), "", "", ""][:5]]
    kinds = dict(entry.replace("+", " ").split(":") for entry in declared.split() if ":" in entry)
    context = {
        "dim": int(dim) if dim else "n",
        "vectors": [entry.replace("=", ": ") for entry in declared.split() if ":" not in entry],
        "matrices": {name: kind for name, kind in kinds.items() if kind not in ("scalar", "vector")},
        "functions": {name: kind for name, kind in kinds.items() if kind in ("scalar", "vector")},
        "assume": [text.strip() for text in assumed.split(";") if text.strip()],
    }
    return truth == "T", claim, context


def from_json(name):
    cases = map(json.loads, (HERE / name).read_text(encoding="utf-8").splitlines())
    return [(c["true"], c["claim"], {key: c[key] for key in ("dim", "vectors", "matrices", "assume")}) for c in cases]
