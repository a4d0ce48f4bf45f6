"""Gives trusted code its hints by searching for them."""

from __future__ import annotations

from collections.abc import Callable

from kernelproofs.algebra.determinants import DeterminantInquiry
from kernelproofs.algebra.hints import Adviser, Hint, Inquiry, digest
from kernelproofs.algebra.relations import Relations
from kernelproofs.algebra.signs import SignInquiry
from kernelproofs.checker.identity.thin import ThinInquiry
from kernelproofs.search import matrices, signs, thin


class Searcher(Adviser):
    patience = 1  # multiplies the steps that a sign about a kernel may take

    def __init__(self) -> None:
        super().__init__({})

    def advise(self, inquiry: Inquiry) -> None:
        self.search(inquiry, inquiry.follow)

    def search(self, inquiry: Inquiry, follow: Callable[[Hint], bool]) -> None:
        match inquiry:
            case SignInquiry():
                signs.settle(inquiry, follow, self.patience)
            case Relations():
                matrices.complete(inquiry, follow)
            case DeterminantInquiry():
                matrices.simplify_determinant(inquiry, follow)
            case ThinInquiry():
                thin.find_target(inquiry, follow)


class Recorder(Searcher):
    """Also keeps the hints that were useful. It starts with cold caches, so it is more patient."""

    patience = 3

    def __init__(self, useful: dict[str, list[Hint]]) -> None:
        super().__init__()
        self.useful = useful

    def advise(self, inquiry: Inquiry) -> None:
        def follow(hint: Hint) -> bool:
            if is_useful := inquiry.follow(hint):
                kept = self.useful.setdefault(digest(inquiry.subject), [])
                if hint not in kept:
                    kept.append(hint)
            return is_useful

        self.search(inquiry, follow)
