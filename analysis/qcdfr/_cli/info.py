"""Shows the version, the libraries, the CPU's `backends`, and the folders `include` and
`workflows`.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._runs.resources import installation_info
from qcdfr._views.tables import as_pairs


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)


def main(arguments: Namespace) -> None:
    info = installation_info()
    lines = info | {"backends": ", ".join(info["backends"]), "mpi": info["mpi"] or "none"}
    flags.show(arguments, info, lambda _: as_pairs(lines))
