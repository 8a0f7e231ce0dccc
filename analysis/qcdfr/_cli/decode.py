"""Decodes your own instances with each decoder of a study that has one code. An instance has
the supports `h` of the key's blocks, `e` of the error and any `noise`. An optional `trial`
fixes the decoder's random choices. The names `h0`, `h1`, `e_supp` and `e_in` work too, and
so do the reports of rust_bike_decoder and BIKE-error-floor.
"""

import json
from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.decode import decode_instances
from qcdfr._runs.resources import Resources
from qcdfr._study.study import read_study


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "study")
    flags.add(
        parser,
        "--instances FILE",
        'JSON Lines of {"h": [[...], [...]], "e": [...]}; - for standard input',
        required=True,
    )
    flags.add_shared(parser, "backend")


def main(arguments: Namespace) -> None:
    source = "/dev/stdin" if arguments.instances == "-" else arguments.instances
    resources = Resources.read(backend=arguments.backend)
    for row in decode_instances(read_study(arguments.study), source, resources):
        print(json.dumps(row.columns()))
