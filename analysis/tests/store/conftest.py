from pathlib import Path

import pytest


@pytest.fixture
def imported(cli):
    """Saves a text, and imports it."""

    def run(text, *flags, encoding="utf-8", name="counts.txt", out="out"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode(encoding))
        return cli("import", name, "--out", out, "--format", "json", *flags)

    return run
