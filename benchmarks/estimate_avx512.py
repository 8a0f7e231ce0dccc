"""Estimates the counting loop on CPUs that are not at hand, with llvm-mca. It measures nothing.

.venv/bin/python benchmarks/estimate_avx512.py llvm-mca-19
"""

import re
import subprocess
import sys

from qcdfr._views.tables import aligned
from timing import ROOT

INPUTS = 32
LOOP = """
#include "qcdfr/adders.h"
void loop(vec *kept, const uint8_t *base, const uint32_t *offsets, uint32_t count) {
    vec planes[8];
    EACH_PLANE(p, 0, 8) planes[p] = kept[p];
    add_inputs(planes, 7, base, offsets, count * 32);
    EACH_PLANE(p, 0, 8) kept[p] = planes[p];
}
"""
FLAGS = {"avx2": ["-mavx2"], "avx512": ["-mavx512f", "-mavx512bw"]}
BYTES = {"avx2": 32, "avx512": 64}
# Cache accesses in a cycle, for 32 and for 64 bytes. llvm-mca does not know that a load which
# splits a cache line needs two.
ACCESSES = {"icelake-server": (2, 2), "sapphirerapids": (3, 2), "znver4": (2, 1)}


def inner_loop(isa: str) -> str:
    command = [
        "gcc",
        "-O3",
        "-fno-tree-reassoc",
        "-fschedule-insns",
        "-fsched-pressure",
        *FLAGS[isa],
    ]
    command += [f"-DQCDFR_ISA_{isa}", f"-I{ROOT}/engine/include"]
    assembly = subprocess.check_output([*command, "-S", "-o-", "-xc", "-"], input=LOOP, text=True)
    loops = re.finditer(r"^(\.L\d+):\n(?:\t.*\n)*?\tj\w+\t\1\n", assembly, re.MULTILINE)
    return max((loop[0] for loop in loops), key=len)


def cycles_per_256_inputs(tool: str, isa: str, cpu: str) -> float:
    command = [tool, f"-mcpu={cpu}", "-iterations=1000"]
    report = subprocess.check_output(command, input=inner_loop(isa), text=True)
    by_model = int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / 1000 / INPUTS
    by_loads = (1 + (BYTES[isa] - 1) / 64) / ACCESSES[cpu][isa == "avx512"]
    return max(by_model, by_loads) * 32 / BYTES[isa]


def main() -> None:
    tool = sys.argv[1] if len(sys.argv) > 1 else "llvm-mca"
    cycles = {isa: [cycles_per_256_inputs(tool, isa, cpu) for cpu in ACCESSES] for isa in FLAGS}
    columns = {"CPU": list(ACCESSES)} | {
        isa: [f"{c:.2f}" for c in each] for isa, each in cycles.items()
    }
    columns["ratio"] = [f"{b / a:.2f}" for a, b in zip(*cycles.values(), strict=True)]
    print("Estimated cycles to add one check to the counters of 256 positions\n")
    print(aligned(columns, left=["CPU"]))


if __name__ == "__main__":
    main()
