"""A subscript that is an index, as in a_i under a sum over i. Literally it is part of a name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from kernelproofs.ambiguity.asked import Asked
from kernelproofs.ambiguity.doubts import Doubt, Weight, as_scalar, on_name
from kernelproofs.formula.tree import Name

_SUBSCRIPTED = re.compile(r"([A-Za-z]\w*)_([A-Za-z]+|\d+)|([A-Za-z]+)(\d+)")


def _parts(name: str) -> tuple[str, str]:
    """The stem and the subscript, which is empty if there is none."""
    found = _SUBSCRIPTED.fullmatch(name)
    return (found[1] or found[3], found[2] or found[4]) if found else (name, "")


def families(asked: Asked) -> Iterator[Doubt]:
    known, indices = asked.declared.words, asked.variables_of("sum", "prod")
    members = {}
    for name, (stem, index) in _members(asked).items():
        is_declared = name in asked.arrays and not (name in known.vectors and index in indices)
        if index != "0" and not is_declared and name not in asked.defined:
            members[name] = f"{stem}[{index}]"
        elif index in indices:
            advice = f"for one of a family, define {stem}(i) = ..."
            yield Doubt(Weight.COMMON, asked.first(name), None, advice, "otherwise give it another name")
        else:
            other, advice = asked.renamed({name: f"{stem}[{index}]"}), f"for one of a family, write {stem}[{index}]"
            yield Doubt(Weight.REMOTE, asked.first(name), other, advice, "otherwise give it another name")
    if members:
        vectors = dict.fromkeys(f"{_parts(name)[0]}[i]" if name in members else name for name in asked.vectors)
        name, other = next(iter(members)), replace(asked.renamed(members), vectors=tuple(vectors))
        advice = f"for one of a family, write {members[name]}"
        yield Doubt(Weight.MEANT, asked.first(name), other, advice, as_scalar(name))


def _members(asked: Asked) -> dict[str, tuple[str, str]]:
    """The stem and the subscript of each name whose stem is used as a family somewhere."""
    known, indices = asked.declared.words, asked.variables_of("sum", "prod")
    summed = {name for node in asked.parts("sum", "prod") for name in node.args[0].names}
    explained = asked.scalars | asked.symbols | asked.variables
    split = {name: _parts(name) for name in asked.uses if name not in explained}
    stems = {stem for name, (stem, index) in split.items() if name in summed and index in indices}
    stems |= {node.args[0].name for node in asked.parts("index") if isinstance(node.args[0], Name)} - asked.arrays
    stems |= known.vector_families
    letters = {*indices, *"ijk", *(name for name in asked.uses if len(name) == 1)}
    vectors = asked.arrays - known.vector_families  # their x_i and x_1 are coordinates already
    return {
        name: (stem, index)
        for name, (stem, index) in split.items()
        if stem in stems and (index in letters or index.isdigit())
        if not (stem in vectors and (index in "ijk" or index.isdigit()))
    }


def idle_indices(asked: Asked) -> Iterator[Doubt]:
    """A name under a sum that holds the sum's index in some other way, as K_ij, a_ib_i and ai do."""
    for node in asked.parts("sum", "prod"):
        index = min(node.args[1].names, default="") if node.args[1:] else "i"
        for name in sorted(node.args[0].names - asked.variables):
            if not asked.is_undeclared(name) or len(index) != 1:
                continue
            stem, _, subscript = name.partition("_")
            is_subscript = re.fullmatch(rf"[a-z]?{index}[a-z]?|{index}\w*_.*", subscript) and subscript != index
            is_suffix = not subscript and index not in node.args[0].names and re.search(f".{index}[ijk]?$", name)
            if is_suffix or (is_subscript and (len(subscript) < 3 or "_" in subscript)):
                stem = stem if subscript else name[: name.rindex(index)]
                advice = f"for an index, write {stem}[{index}], or for two a declared function such as {stem}(i, j)"
                yield on_name(asked, name, Weight.COMMON, advice)


def entries(asked: Asked) -> Iterator[Doubt]:
    """w1 beside the vector w, or A_12 beside the matrix A."""
    known, names = asked.declared.words, asked.literal[0].names
    for name in sorted(filter(asked.is_open, names)):
        stem, index = _parts(name)
        matrix = stem.upper() if len(stem) == 1 else stem
        if stem in known.vectors and stem in asked.uses and index.isdigit() and int(index[:9]):
            advice = f"for a coordinate, write {stem}[{index}] and give dim as a number"
            yield on_name(asked, name, Weight.COMMON, advice, f"{stem}[{index}]")
        elif matrix in known.matrices and re.fullmatch(r"[1-9]{2}|[ijk]{2}", index):
            yield on_name(asked, name, Weight.COMMON, f"for an entry, write {matrix} out, as in [[a, b], [c, d]]")
