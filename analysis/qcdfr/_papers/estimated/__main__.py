"""What scripts/published-estimates runs: python -m qcdfr._papers.estimated DIR."""

import sys
from pathlib import Path

from qcdfr._papers.estimated.bike import write_page

folder = Path(sys.argv[1], "bike")
write_page(folder)
print(folder / "README.md")
