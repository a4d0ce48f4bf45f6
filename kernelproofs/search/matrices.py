"""Looks for hints about matrices: the steps of a Gröbner completion, and a path to a simpler determinant."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from itertools import count, islice

from kernelproofs.algebra.determinants import DeterminantInquiry, cost, moves
from kernelproofs.algebra.hints import Hint, digest
from kernelproofs.algebra.relations import MAX_LENGTH, Relations

_MAX_RULES, _MAX_PAIRS = 70, 600
_MAX_VISITS = 25


def complete(relations: Relations, follow: Callable[[Hint], object]) -> None:
    """Takes the equations first, and then the overlaps of the rules, shortest first."""
    queue: list[tuple[int, int, Hint]] = []
    serial, queued = count(), 0
    for _ in range(_MAX_PAIRS):
        for name in islice(relations.equations, queued, None):
            heapq.heappush(queue, (0, next(serial), [name]))
        queued = len(relations.equations)
        if not queue or len(relations.rules) >= _MAX_RULES:
            return
        if follow(heapq.heappop(queue)[2]):
            for length, hint in _overlaps(relations):
                heapq.heappush(queue, (length, next(serial), hint))


def _overlaps(relations: Relations) -> Iterator[tuple[int, Hint]]:
    """Those of the newest rule with any other."""
    names = {word: name for name, (word, _) in relations.every_rule.items()}
    newest = next(reversed(relations.rules))
    for left, right in dict.fromkeys(pair for other in relations.rules for pair in ((newest, other), (other, newest))):
        for shared in range(1, min(len(left), len(right))):
            length = len(left) + len(right) - shared
            if left[-shared:] == right[:shared] and length <= MAX_LENGTH:
                yield length, [names[left], names[right], shared]


def simplify_determinant(inquiry: DeterminantInquiry, follow: Callable[[Hint], object]) -> None:
    """Best first, until the matrix is a single product."""
    start = inquiry.start
    paths, queue = {start: list[str]()}, [(cost(start), start.key, start)]
    for _ in range(_MAX_VISITS):
        if not queue or len(queue[0][2].terms) <= 1:
            break
        matrix = heapq.heappop(queue)[2]
        for moved, _ in list(moves(matrix, inquiry.rules, inquiry.facts)):
            if moved not in paths:
                paths[moved] = [*paths[matrix], digest(moved.key)]
                heapq.heappush(queue, (cost(moved), moved.key, moved))
    follow(paths[min(paths, key=cost)])
