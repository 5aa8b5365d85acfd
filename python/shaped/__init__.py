"""Says whether a model runs, where it fails and why, and for which input sizes it works.

    report = shaped.check(model, (shaped.Spec(("batch", 3, "h", "w")),))
    print(report)
    report.check(batch)

Importing this package does not import torch. docs/torch.md is the manual.
"""

from .checking import check, trace
from .engine import Reply, infer, weightless
from .errors import Error, Refused, ShapeError, TraceError, Unavailable
from .fixes import apply_fix
from .report import Report
from .spec import Spec

__all__ = [
    "Error",
    "Refused",
    "Reply",
    "Report",
    "ShapeError",
    "Spec",
    "TraceError",
    "Unavailable",
    "apply_fix",
    "check",
    "infer",
    "trace",
    "weightless",
]
