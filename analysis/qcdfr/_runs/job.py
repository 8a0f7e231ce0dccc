"""Writes job.json, the runner's input (drivers/job/). It is internal, and carries a version."""

import hashlib
import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qcdfr._base.errors import InputError
from qcdfr._base.files import replace_file
from qcdfr._runs.plugins import code_for_runner, python_command
from qcdfr._store.requests import Request
from qcdfr._study.kinds import EngineSettings
from qcdfr._study.plugins import is_plugin, own_settings
from qcdfr._study.schema import Settings
from qcdfr._study.stop import StopRule
from qcdfr._study.task import Task, digest_of_tables

JOB_VERSION = 1


@dataclass(frozen=True)
class Order:
    """One task of a job. A mode that stores results stores the request with them."""

    task: Task
    request: Request = field(default_factory=Request)
    margins: Settings = field(default_factory=dict)  # drivers/bench finds these in the request


def write_job(path: Path, orders: Sequence[Order]) -> None:
    """Replaces an earlier job, and no other file."""
    if path.is_file() and not path.read_bytes().startswith(b'{"job_version":'):
        raise InputError(f"{path} exists and is no job of qcdfr; choose another --out")
    replace_file(path, job_text(orders))


def lasting_copy(job: Path) -> Path:
    """Its name follows from its content."""
    content = job.read_bytes()
    copy = job.with_stem(f"job-{hashlib.sha256(content).hexdigest()[:16]}")
    replace_file(copy, content)
    return copy


def job_text(orders: Sequence[Order], **mode: Settings) -> str:
    """`mode` is `trace`, `race`, `tilt` or `estimate`, for a job that does not count."""
    arrays: dict[tuple[int, ...], int] = {}
    stops: dict[tuple[StopRule, int, int], int] = {}
    plugin_code: dict[str, int] = {}

    def pooled(settings: EngineSettings) -> dict[str, int]:
        return {
            name: arrays.setdefault(value if isinstance(value, tuple) else (value,), len(arrays))
            for name, value in settings.items()
        }

    def entry(order: Order) -> Settings:
        task, code, request = order.task, order.task.code, order.request
        decoder = pooled(task.engine_decoder)
        described: dict[str, Any] = {
            "id": task.id,
            "settings": task.settings,
            "request": request.undated_settings | order.margins,
            "tables": {name: decoder[name] for name in task.tables},
            "tables_digest": digest_of_tables(task.tables),
            "code": [code.n0, code.r, code.d, code.t, task.instances["syndrome_noise"]],
            "seed": struct.unpack("<2q", task.philox_key),
            "trials_per_key": task.trials_per_key,
            "max_iterations": task.max_iterations,
            "decoder": {"name": task.decoder["kind"], "settings": decoder},
            "windows": request.windows,
        }
        for key, settings in task.engine_families.items():
            described[key] = {"name": task.instances[key]["family"], "settings": pooled(settings)}
        if is_plugin(task.decoder):
            label = request.label or task.decoder["kind"]
            index = plugin_code.setdefault(code_for_runner(task.decoder, label), len(plugin_code))
            own = {"code": index, "settings": own_settings(task.decoder), "label": label}
            described["decoder"]["plugin"] = own
        if request.stop:
            plan = (request.stop, request.end_trial, task.trials_per_key)
            described["stop"] = stops.setdefault(plan, len(stops))
        return described

    job = {
        "job_version": JOB_VERSION,
        "tasks": [entry(order) for order in orders],
        "arrays": list(arrays),
        "stops": [rule.limits(trials, per_key) for rule, trials, per_key in stops],
    }
    if plugin_code:
        job |= {"plugin_code": list(plugin_code), "python": python_command()}
    return json.dumps(job | mode, separators=(",", ":"))
