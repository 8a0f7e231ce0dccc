import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property

from qcdfr._base.errors import InputError, located
from qcdfr._study.families import ERRORS, INSTANCES, KEYS
from qcdfr._study.kinds import DECODER, REVISIONS, EngineSettings
from qcdfr._study.plugins import with_code_abridged
from qcdfr._study.schema import Settings, without_defaults
from qcdfr._theory.code import Code


def _sha256(value: object) -> bytes:
    return hashlib.sha256(
        json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
    ).digest()


def digest_of_tables(tables: dict[str, tuple[int, ...]]) -> str:
    return _sha256(tables).hex()[:32]


@dataclass(frozen=True)
class Task:
    """One code, one instance family, one decoder, one seed; the settings include their defaults."""

    seed: int
    code: Code
    instances: Settings
    decoder: Settings

    @classmethod
    def from_settings(cls, settings: Settings) -> "Task":
        return cls(
            settings["seed"], Code(**settings["code"]), settings["instances"], settings["decoder"]
        )

    @property
    def settings(self) -> Settings:
        return asdict(self)

    @property
    def trials_per_key(self) -> int:
        return int(self.instances["trials_per_key"])

    @property
    def max_iterations(self) -> int:
        return int(self.decoder["max_iterations"])

    @cached_property
    def population(self) -> Settings:
        """What decides the instances. Tasks that share it meet the same ones."""
        instances = without_defaults(INSTANCES, self.instances, self.code)
        return {"seed": self.seed, "code": asdict(self.code), "instances": instances}

    @cached_property
    def id(self) -> str:
        decoder = without_defaults(DECODER, self.decoder, self.code)
        revision = REVISIONS[self.decoder["kind"]]
        return _sha256(self.population | {"decoder": decoder, "revision": revision}).hex()[:16]

    @property
    def philox_key(self) -> bytes:
        return _sha256(self.population)[:16]

    @cached_property
    def engine_decoder(self) -> EngineSettings:
        return DECODER.build(self.decoder, self.code)

    @cached_property
    def engine_families(self) -> dict[str, EngineSettings]:
        if self.instances["keys"]["family"] == "fixed" and self.trials_per_key > 1:
            raise InputError("trials_per_key: a fixed key serves every trial; leave this out")
        if self.instances["keys"]["family"] == "qcbits":
            if self.instances["errors"]["family"] != "uniform":
                raise InputError("errors: with qcbits keys, encryption draws them; leave this out")
            if self.instances["syndrome_noise"]:
                raise InputError("syndrome_noise: a qcbits ciphertext has none; set this to 0")
        families = {}
        for key, choice in {"keys": KEYS, "errors": ERRORS}.items():
            with located(key):
                families[key] = choice.build(self.instances[key], self.code)
        return families

    @property
    def tables(self) -> dict[str, tuple[int, ...]]:
        return {name: v for name, v in self.engine_decoder.items() if isinstance(v, tuple)}


def dotted(settings: Settings, prefix: str = "") -> Settings:
    flat: Settings = {}
    for key, value in settings.items():
        flat |= (
            dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def settings_of(task: Task) -> Settings:
    """All settings but the code's, under dotted names."""
    return dotted(with_code_abridged(task.decoder)) | dotted(task.instances) | {"seed": task.seed}
