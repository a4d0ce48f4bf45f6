"""The cards of feature maps and certificates. Their sentences, and the rounding of their bounds, are their own."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from kernelproofs.reports.cards import MAX_ROWS, Card, Grid, Line, Panel
from kernelproofs.reports.prose import Prose
from kernelproofs.reports.stored import Replayed
from kernelproofs.reports.verdicts import record_card, verdict_card

if TYPE_CHECKING:
    from kernelproofs.certificate.audit import Certificate
    from kernelproofs.psd.features import FeatureMap
    from kernelproofs.psd.features.wording import Wording
    from kernelproofs.verdicts import Verdict

_FIGURE = re.compile(r"  (\w.*?)  +(.*)")


def feature_card(phi: FeatureMap) -> Card:
    return map_card(phi.wording, phi.proof)


def map_card(words: Wording, proof: Verdict | None = None) -> Card:
    prose = Prose()
    card = Card("feature map", words.heading, prose(words.heading), list(map(prose, words.given + words.guarantees)))
    rows = [[prose(f"phi{k}"), prose(text)] for k, text in enumerate(words.features[:MAX_ROWS], 1)]
    card.panels.append(Panel("Features", [Grid((), rows, len(words.features) - len(rows))]))
    if proof is not None:
        card.panels.append(Panel("The identity behind the map", [verdict_card(proof, prose)], folds=True))
    return card


def replayed_card(replayed: Replayed) -> Card:
    """The card of any stored record."""
    if replayed.is_map:
        return map_card(replayed.wording())
    # A rejected map is shown by its kernel.
    return record_card(replace(replayed, record={"claim": replayed.record.get("kernel"), **replayed.record}))


def certificate_card(certificate: Certificate) -> Card:
    from kernelproofs.certificate.audit import bracket

    headline, *lines = str(certificate).splitlines()
    figures = [found.groups() for line in lines if (found := _FIGURE.fullmatch(line))]
    panels = [Panel("Distance from the optimum", [Grid((), figures)])]
    panels.append(Panel("This assumes that", [Line(f"• {text}") for text in certificate.assumptions]))
    if len(parts := certificate.parts) > 1:
        rows = [(part.name, bracket(part.lower, part.upper)) for part in parts[:MAX_ROWS]]
        table = Grid(("Classes", "The optimum lies in"), rows, len(parts) - len(rows))
        panels.append(Panel("Each pair of classes", [table], folds=True))
    return Card("certificate", headline, headline, panels=panels)
