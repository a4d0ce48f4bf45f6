"""What the tables of planted bugs share."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    """`refutable` says that the product finds a counterexample to the question when nothing is planted."""

    plant: Callable
    kind: str
    question: dict
    refutable: bool


def wrap(patch, owner, name, wrapper):
    """Replaces a function with `wrapper`, which gets the original as its first argument."""
    original = getattr(owner, name)
    patch.setattr(owner, name, lambda *args, **options: wrapper(original, *args, **options))
