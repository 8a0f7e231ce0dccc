from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._runs.resources import installation_info
from qcdfr._views.tables import as_json, as_pairs


def configure(parser: ArgumentParser) -> None:
    flags.add_format(parser, "json")


def main(arguments: Namespace) -> None:
    info = installation_info()
    lines = info | {"backends": ", ".join(info["backends"]), "mpi": info["mpi"] or "none"}
    print(as_json(info) if arguments.format == "json" else as_pairs(lines))
