"""Measures the decoding failure rate of QC-MDPC decoders. Only `__all__` is public."""

import importlib
from typing import TYPE_CHECKING, Any

from qcdfr._base.errors import InputError, RunError

if TYPE_CHECKING:
    from qcdfr._api.analysis import (
        compare,
        extrapolate,
        import_counts,
        params,
        plot,
        report,
        search_cap,
        search_r,
        search_trials,
    )
    from qcdfr._api.counting import bounds, decode, failures, info, load, replay, run
    from qcdfr._api.tuning import tune
    from qcdfr._theory.arithmetic import log2_inversion_failure, log2_multiplication_failure

__all__ = [
    "InputError",
    "RunError",
    "bounds",
    "compare",
    "decode",
    "extrapolate",
    "failures",
    "import_counts",
    "info",
    "load",
    "log2_inversion_failure",
    "log2_multiplication_failure",
    "params",
    "plot",
    "replay",
    "report",
    "run",
    "search_cap",
    "search_r",
    "search_trials",
    "tune",
]


def __getattr__(name: str) -> Any:
    # Importing pandas would double the start-up time of the command line.
    if name in __all__:
        for home in ["_api.counting", "_api.analysis", "_api.tuning", "_theory.arithmetic"]:
            if hasattr(module := importlib.import_module(f"qcdfr.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'qcdfr' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
