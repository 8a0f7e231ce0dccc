"""Miniature runs of workflows/. scripts/check-slurm does the same on a real Slurm."""

import json
import os
import sys
from pathlib import Path

import pytest
from running import completed, extended, needs_mpi, report, run, trials_computed

pytestmark = pytest.mark.slow

WORKFLOWS = Path(__file__).parents[3] / "workflows"
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def snakemake(folder, *targets, **config):
    pytest.importorskip("snakemake", reason="the `workflows` extra is not installed")
    command = [sys.executable, "-m", "snakemake", *targets, "--snakefile", WORKFLOWS / "Snakefile"]
    command += ["--profile", WORKFLOWS / "profiles" / "local", "--config"]
    command += [f"{key}={value}" for key, value in config.items()]
    return completed(command, folder, PATH=PATH, XDG_CACHE_HOME=str(folder / "cache"))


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
def test_a_stop_rule_gets_one_shard_and_may_use_ranks(cli, toy, tmp_path):
    study, merged = extended(toy, "[stop]\nfailures = 50"), tmp_path / "out" / "merged"
    status, output = snakemake(tmp_path, merged, study=study, out="out", shards=4, ranks=2)
    assert status == 0, output
    run(cli, study, "plain")
    assert report(cli, merged) == report(cli, "plain")


def test_the_sbatch_script_runs_an_array_element_as_a_shard(cli, toy, tmp_path):
    slurm = {"SLURM_NTASKS": "1", "SLURM_ARRAY_TASK_ID": "1", "SLURM_ARRAY_TASK_COUNT": "3"}
    command = ["bash", WORKFLOWS / "study.sbatch", toy, "--out", "my results"]
    status, output = completed(command, tmp_path, PATH=PATH, **slurm)
    assert status == 0, output
    run(cli, toy, "plain", "--shard", "1/3")
    assert report(cli, "my results") == report(cli, "plain")
