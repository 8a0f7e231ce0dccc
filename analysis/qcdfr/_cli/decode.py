import json
from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.decode import decode_instances
from qcdfr._runs.resources import Resources
from qcdfr._study.study import read_study


def configure(parser: ArgumentParser) -> None:
    flags.add_study(parser)
    parser.add_argument(
        "--instances",
        metavar="FILE",
        required=True,
        help='JSON Lines of {"h": [[...], [...]], "e": [...]}; - for standard input',
    )
    flags.add_backend(parser)


def main(arguments: Namespace) -> None:
    source = "/dev/stdin" if arguments.instances == "-" else arguments.instances
    resources = Resources.read(backend=arguments.backend)
    for row in decode_instances(read_study(arguments.study), source, resources):
        print(json.dumps(row.columns()))
