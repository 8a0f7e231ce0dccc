"""Miniature runs of workflows/. scripts/check-cluster does the same on a real Slurm."""

import json
import os
import sys
from pathlib import Path

import pytest
import qcdfr
from running import completed, extended, needs_mpi, report, run, trials_computed

pytestmark = pytest.mark.slow

WORKFLOWS = Path(qcdfr.info()["workflows"])
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def snakemake(folder, *targets, **config):
    pytest.importorskip("snakemake", reason="the `workflows` extra is not installed")
    command = [sys.executable, "-m", "snakemake", *targets, "--snakefile", WORKFLOWS / "Snakefile"]
    command += ["--profile", WORKFLOWS / "profiles" / "local", "--config"]
    command += [f"{key}={value}" for key, value in config.items()]
    return completed(command, folder, PATH=PATH, XDG_CACHE_HOME=str(folder / "cache"))


@pytest.mark.long
def test_shards_become_tables_and_a_plot_whatever_the_paths(cli, toy, tmp_path):
    study = toy.rename(tmp_path / 'it\'s a "study" $(touch injected) {x}.toml')
    out = tmp_path / "my 'results'; $HOME"
    status, output = snakemake(tmp_path, study=study.name, out=out.name, shards=2)
    assert status == 0, output
    run(cli, study, "plain")
    assert json.loads((out / "table.json").read_text()) == report(cli, "plain")
    assert (out / "table.csv").read_text() == cli("report", "plain", "--format", "csv").out
    assert (out / "dfr.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / "injected").exists()

    study.write_text(study.read_text().replace("5000", "6000"))
    status, output = snakemake(tmp_path, out / "merged", study=study.name, out=out.name, shards=2)
    assert status == 0, output
    assert report(cli, out / "merged")[0]["trials"] == trials_computed(out / "shards") == 6000


@needs_mpi
@pytest.mark.long
def test_shards_may_have_a_stop_rule_and_ranks(cli, toy, tmp_path):
    study, merged = extended(toy, "[stop]\nfailures = 50"), tmp_path / "out" / "merged"
    status, output = snakemake(tmp_path, merged, study=study, out="out", shards=2, ranks=2)
    assert status == 0, output
    run(cli, study, "plain")
    assert report(cli, merged) == report(cli, "plain")


def test_a_folder_that_snakemake_takes_for_a_number_is_refused(toy, tmp_path):
    status, output = snakemake(tmp_path, study=toy, out="2026_12_25")
    assert status != 0
    assert "write out=./2026_12_25" in output
    assert not list(tmp_path.glob("2026*"))
