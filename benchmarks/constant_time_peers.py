"""The constant-time library against bike-kem and NTL, in turns.

    .venv/bin/python benchmarks/constant_time_peers.py decapsulation:avx2=PATH keys:avx2=PATH ...

decapsulation, keys
    BGF and key generation at BIKE level 1. PATH is bike-kem's bike-test, built with
    -DCMAKE_BUILD_TYPE=Release -DLEVEL=1 -DRDTSC=1. It picks its instruction set at run time, so on
    a CPU with AVX-512 the program for avx2 needs the AVX-512 and VPCLMULQDQ flags cleared in its
    cpu_features.c.
multiplication
    At r = 32749. PATH is ntl_product.cpp, compiled. Debian's gf2x does not use PCLMULQDQ: give it
    one that does.
"""

import argparse
import re
import statistics

from qcdfr._methods.bench import DECODER_GROUP, available, measure
from qcdfr._runs.resources import installation_info
from qcdfr._views.tables import aligned
from timing import cpu_seconds_and_output, spread, task_of

BGF = task_of({"decoder": [{"preset": "bgf-l1"}]})
LARGE = task_of({"code": "bike-r1-l5", "decoder": [{"preset": "classic"}]})
# What the peer calls each case.
PEER_NAMES = {"decapsulation": "decaps", "keys": "keypair", "multiplication": "product"}


def own_cycles(case: str, backend: str) -> int:
    if case == "decapsulation":
        [cost] = measure([("", BGF)], [backend], [DECODER_GROUP]).decoders
        return cost.cycles(BGF.max_iterations)
    task, group, row = {
        "keys": (BGF, "qcbits", "key generation"),
        "multiplication": (LARGE, "multiplication", "Karatsuba"),
    }[case]
    costs = measure([("", task)], [backend], [group]).primitives
    return next(cost.cycles for cost in costs if row in (cost.primitive, cost.variant))


def peer_cycles(case: str, path: str) -> float:
    found = re.search(rf"{PEER_NAMES[case]} took ([\d.]+)", cpu_seconds_and_output([path])[1])
    if not found:
        raise SystemExit(f"{path} printed no cycles for {case}; --help says how to build it")
    return float(found[1])


def compare(case: str, backend: str, path: str, repeats: int) -> dict[str, str]:
    pairs = [(own_cycles(case, backend), peer_cycles(case, path)) for _ in range(repeats)]
    own, peer = (statistics.median(side) for side in zip(*pairs, strict=True))
    return {
        "case": case,
        "back end": backend,
        "qcdfr": f"{own:,.0f}",
        "peer": f"{peer:,.0f}",
        "ratio: median (range)": spread([theirs / ours for ours, theirs in pairs]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("peers", metavar="CASE:BACKEND=PATH", nargs="+")
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    backends = available()["backends"]
    pattern = f"({'|'.join(PEER_NAMES)}):({'|'.join(backends)})=(.+)"
    peers = [found for text in options.peers if (found := re.fullmatch(pattern, text))]
    if len(peers) < len(options.peers):
        parser.error(f"give CASE:BACKEND=PATH, with a back end out of: {', '.join(backends)}")
    print(f"{installation_info()['cpu']}, cycles\n")
    rows = [compare(peer[1], peer[2], peer[3], options.repeats) for peer in peers]
    print(aligned({key: [row[key] for row in rows] for key in rows[0]}, left=["case", "back end"]))


if __name__ == "__main__":
    main()
