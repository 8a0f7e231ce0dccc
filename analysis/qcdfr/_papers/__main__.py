"""The last step of workflows/papers.smk: python -m qcdfr._papers COUNTS OUT [--time]."""

import sys
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._cli import EXIT_BAD_INPUT
from qcdfr._papers.page import PAGE_FILE, write_page
from qcdfr._papers.timings import write_timings

counts, out = map(Path, sys.argv[1:3])
try:
    if "--time" in sys.argv[3:]:
        write_timings(counts)
    write_page(counts, out)
except InputError as error:
    print(f"qcdfr: error: {error}", file=sys.stderr)
    sys.exit(EXIT_BAD_INPUT)
print(out / PAGE_FILE)
