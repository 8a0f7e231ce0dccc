"""Lists the named codes and decoders. JSON has every setting."""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._study.presets import listed_presets
from qcdfr._views.tables import aligned, as_json


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)


def main(arguments: Namespace) -> None:
    listed = listed_presets()
    codes, decoders = listed["codes"], listed["decoders"]
    if arguments.format == "json":
        print(as_json(listed))
        return
    columns = {key: [str(code[key]) for code in codes] for key in codes[0]}
    print('Codes, as in [code] preset = "bike-l1"\n')
    print(aligned(columns, left=["name", "source"]))
    settings = [decoder["settings"] for decoder in decoders]
    columns = {
        "name": [decoder["name"] for decoder in decoders],
        "kind": [each["kind"] for each in settings],
        "rule": [each.get("threshold", {}).get("rule", "-") for each in settings],
        "made for": [decoder["code"] for decoder in decoders],
        "source": [decoder["source"] for decoder in decoders],
    }
    print('\nDecoders, as in [[decoder]] preset = "bgf-l1"; --format json has all their settings\n')
    print(aligned(columns, left=list(columns)))
