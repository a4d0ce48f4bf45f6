"""What `fit` says about the model that it saved."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kernelproofs.cli import shared
from kernelproofs.cli.scores import Score
from kernelproofs.datafiles.targets import spelled
from kernelproofs.datafiles.text import listed
from kernelproofs.formula.quoting import quoted


@dataclass(frozen=True)
class Choices:
    """What `fit` decided. `units_reason` says why the features are not scaled, and `spread` is the target's scale."""

    left_out: dict[str, str]
    units_reason: str | None
    spread: float | None


def report(encoder: Any, model: Any, output: Path, choices: Choices, score: Score | None, as_json: bool) -> None:
    categories = getattr(encoder, "categories_", {})
    summary = {
        "model": str(output),
        "estimator": type(model).__name__,
        "kernel": model.kernel_,
        "parameters": {name: v.tolist() if hasattr(v, "tolist") else v for name, v in model.kernel_params_.items()},
        "proved": bool(model.verdict_),
        "rows": model.shape_fit_[0],
        "features": model.shape_fit_[1],
        "nominal": {name: len(own) for name, own in categories.items() if own},
        "left_out": choices.left_out,
        "scaled": encoder.scales_ is not None,
        "target_scale": choices.spread,
        "classes": spelled(model.classes_, encoder.spellings_) if hasattr(model, "classes_") else None,
        "support_vectors": len(model.support_) if hasattr(model, "support_") else None,
        "converged": not getattr(model, "fit_status_", 0),
        "score": None if score is None else asdict(score),
    }
    if as_json:
        shared.print_json(summary)
    else:
        shared.print_lines(_lines(summary, model, choices, score))
    if score is not None and score.beats_baseline is False:
        is_ahead = score.value < score.baseline if score.measure == "RMSE" else score.value > score.baseline
        margin = ", beyond what chance explains" if is_ahead else ""
        advice = "check the target and the columns, or try another -C or --kernel"
        shared.warn(f"the model is no better than {score.trivial_rule}{margin}; {advice}")


def _lines(summary: dict[str, Any], model: Any, choices: Choices, score: Score | None) -> list[str]:
    values = "".join(f", {name} = {value}" for name, value in summary["parameters"].items())
    left_out = ", ".join(f"{quoted(name)} ({kind})" for name, kind in choices.left_out.items())
    reason = f", as {choices.units_reason}" if choices.units_reason else ""
    details = {
        "kernel": f"{model.kernel_}{values}",
        "validity": "proved" if model.verdict_ else "not proved",
        "left out": left_out and f"{left_out}; --numeric or --nominal keeps one",
        "features": "numbers are scaled" if summary["scaled"] else f"in the file's units{reason}",
        "target": choices.spread and _target(model, choices.spread),
        "nominal columns": listed(summary["nominal"]),
        "classes": listed(summary["classes"] or ()),
        "support vectors": summary["support_vectors"],
        "score": score,
        "scored by": score and score.method,
    }
    title = f"{summary['estimator']} on {summary['rows']:,} rows and {summary['features']:,} features"
    return [f"{title}: {summary['model']}", *(f"  {name:<16} {value}" for name, value in details.items() if value)]


def _target(model: Any, spread: float) -> str:
    options = ", ".join(f"{name} = {getattr(model, name):.4g}" for name in ("C", "epsilon") if hasattr(model, name))
    return f"standard deviation {spread:.4g}; in its units {options}"
