"""The cards of feature maps and certificates. Their sentences, and the rounding of their bounds, are their own."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from kernelproofs.reports.cards import MAX_ROWS, Card, Line, Panel, Table
from kernelproofs.reports.prose import Prose
from kernelproofs.reports.verdicts import verdict_card

if TYPE_CHECKING:
    from kernelproofs.estimators.certificate.audit import Certificate
    from kernelproofs.psd.features import FeatureMap

_FEATURE = re.compile(r"phi\d+ = ")
_FIGURE = re.compile(r"  (\w.*?)  +(.*)")


def feature_card(phi: FeatureMap) -> Card:
    prose = Prose()
    heading, *lines = (line.strip() for line in str(phi).splitlines())
    features = [line for line in lines if _FEATURE.match(line)]
    card = Card("feature map", heading, prose(heading))
    card.scope = [prose(line) for line in lines if not _FEATURE.match(line)]
    rows = [list(map(prose, line.split(" = ", 1))) for line in features[:MAX_ROWS]]
    card.panels.append(Panel("Features", [Table((), rows, len(features) - len(rows))]))
    card.panels.append(Panel("The identity behind the map", [verdict_card(phi.proof, prose)], folds=True))
    return card


def certificate_card(certificate: Certificate) -> Card:
    from kernelproofs.estimators.certificate.audit import bracket

    headline, *lines = str(certificate).splitlines()
    figures = [found.groups() for line in lines if (found := _FIGURE.fullmatch(line))]
    panels = [Panel("Distance from the optimum", [Table((), figures)])]
    panels.append(Panel("This assumes that", [Line(f"• {text}") for text in certificate.assumptions]))
    if len(parts := certificate.parts) > 1:
        rows = [(part.name, bracket(part.lower, part.upper)) for part in parts[:MAX_ROWS]]
        table = Table(("Classes", "The optimum lies in"), rows, len(parts) - len(rows))
        panels.append(Panel("Each pair of classes", [table], folds=True))
    return Card("certificate", headline, headline, panels=panels)
