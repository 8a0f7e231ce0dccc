"""The published codes and decoders, by name."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field

from qcdfr._study.schema import Settings, read_table
from qcdfr._theory.code import Code


@dataclass(frozen=True)
class CodePreset:
    code: Code
    source: str
    noise: int = 0


@dataclass(frozen=True)
class DecoderPreset:
    code: str | Code  # what it was made for, and meets if the study names no code
    source: str
    settings: Settings = field(default_factory=dict)


_MDPC = "Misoczki et al.; QcBits, CAKE"
_MDPC_MORE_BLOCKS = "Misoczki et al. (unconfirmed)"
_OUROBOROS = "Ouroboros (t = 2d and noise w_e: unconfirmed)"
# LEDAcrypt-KEM by level and claimed -log2(DFR): the code, the first threshold, and `correctable`.
_LEDACRYPT_KEM = {
    "ledacrypt-l1-dfr64": (Code(23371, 71, 130), 39, 10),
    "ledacrypt-l1-dfr128": (Code(28277, 69, 129), 38, 11),
    "ledacrypt-l3-dfr64": (Code(40787, 103, 195), 56, 13),
    "ledacrypt-l3-dfr192": (Code(52667, 103, 195), 55, 15),
    "ledacrypt-l5-dfr64": (Code(61717, 137, 261), 74, 17),
    "ledacrypt-l5-dfr256": (Code(83579, 135, 260), 72, 18),
}
_LEDACRYPT_CCA = "LEDAcrypt 3.0, CCA"
CODES = {
    "mdpc-80": CodePreset(Code(4801, 45, 84), _MDPC),
    "mdpc-128": CodePreset(Code(9857, 71, 134), _MDPC),
    "mdpc-256": CodePreset(Code(32771, 137, 264), _MDPC),
    "mdpc3-80": CodePreset(Code(3593, 51, 53, 3), _MDPC_MORE_BLOCKS),
    "mdpc3-128": CodePreset(Code(7433, 81, 85, 3), _MDPC_MORE_BLOCKS),
    "mdpc3-256": CodePreset(Code(22531, 155, 167, 3), _MDPC_MORE_BLOCKS),
    "mdpc4-80": CodePreset(Code(3079, 55, 42, 4), _MDPC_MORE_BLOCKS),
    "mdpc4-128": CodePreset(Code(6803, 85, 68, 4), _MDPC_MORE_BLOCKS),
    "mdpc4-256": CodePreset(Code(20483, 161, 137, 4), _MDPC_MORE_BLOCKS),
    "ouroboros": CodePreset(Code(40013, 147, 294), _OUROBOROS, noise=294),
    "ouroboros-optimized": CodePreset(Code(33997, 131, 262), _OUROBOROS, noise=393),
    "bike-r1-l1": CodePreset(Code(10163, 71, 134), "BIKE round 1"),
    "bike-r1-l3": CodePreset(Code(19853, 103, 199), "BIKE round 1"),
    "bike-r1-l5": CodePreset(Code(32749, 137, 264), "BIKE round 1"),
    "bike3-l1": CodePreset(Code(11027, 67, 154), "BIKE-3", noise=77),
    "bike3-l3": CodePreset(Code(21683, 99, 226), "BIKE-3", noise=113),
    "bike3-l5": CodePreset(Code(36131, 133, 300), "BIKE-3", noise=150),
    "bike-l1": CodePreset(Code(12323, 71, 134), "BIKE"),
    "bike-l3": CodePreset(Code(24659, 103, 199), "BIKE"),
    "bike-l5": CodePreset(Code(40973, 137, 264), "BIKE"),
    "ledacrypt-l1": CodePreset(Code(10883, 71, 133), "LEDAcrypt 3.0, CPA"),
    "ledacrypt-l3": CodePreset(Code(21011, 103, 198), "LEDAcrypt 3.0, CPA"),
    "ledacrypt-l5": CodePreset(Code(35339, 137, 263), "LEDAcrypt 3.0, CPA"),
    **{name: CodePreset(code, _LEDACRYPT_CCA) for name, (code, _, _) in _LEDACRYPT_KEM.items()},
    "error-floor": CodePreset(Code(587, 15, 18), "Arpin et al."),
}


def _settings(kind: str, cap: int | None, rule: str, **threshold: object) -> Settings:
    return {"kind": kind, "threshold": {"rule": rule, **threshold}} | (
        {"max_iterations": cap} if cap else {}
    )


def _chou(code: str, values: list[int]) -> DecoderPreset:
    settings = _settings("bitflip", len(values), "schedule", values=values)
    return DecoderPreset(code, "Chou, QcBits", settings)


# (intercept, slope) by level.
_BIKE = {1: (13.530, 0.0069722), 3: (15.2588, 0.005265), 5: (17.8785, 0.00402312)}
_ROUND_1 = {1: (13.530, 0.0069721), 3: (15.932, 0.0052936), 5: (17.489, 0.0043536)}
_BIKE_FLIP = {
    1: (11.101432337243956, 0.006254868353074983),
    3: (13.282669604666431, 0.004533882596007288),
    5: (15.430866686308178, 0.0036083738659016262),
}
_BY_LEVEL = [
    ("bgf", "bike", "BIKE 4.0 to 5.1", "black-gray", 5, "affine", _BIKE),
    ("bike-flip", "bike", "BIKE 5.2", "bitflip", 7, "bike-flip", _BIKE_FLIP),
    ("pickyfix", "bike", "Paiva and Terada", "pickyfix", 5, "affine", _BIKE),
    ("one-round", "bike-r1", "BIKE round 1", "one-round", None, "affine", _ROUND_1),
]
_CHOU_128 = [48, 47, 46, 45, 44, 43, 42, 42, 41, 41, 40, 40, 39, 39, 38, 38, 37, 37, 36]
DECODERS = {
    "qcbits-80": _chou("mdpc-80", [29, 27, 25, 24, 23, 23]),
    "qcbits-128": _chou("mdpc-128", _CHOU_128),
    "toolbox": DecoderPreset(
        "mdpc-256",
        "Drucker and Gueron, nearest reading",
        _settings("bitflip", 100, "max-delta", delta=5) | {"update": "sequential"},
    ),
    "toolbox-parallel": DecoderPreset(
        "mdpc-256",
        "Drucker and Gueron, Algorithm 6 as printed",
        _settings("bitflip", 100, "max-delta", delta=5),
    ),
    **{
        f"{name}-l{level}": DecoderPreset(
            f"{code}-l{level}", source, _settings(kind, cap, rule, intercept=intercept, slope=slope)
        )
        for name, code, source, kind, cap, rule, lines in _BY_LEVEL
        for level, (intercept, slope) in lines.items()
    },
    "backflip": DecoderPreset("bike-l1", "Sendrier and Vasseur", {"kind": "backflip"}),
    "bf-max-hybrid": DecoderPreset(
        "bike-l1", "secomms/ride-my-bike", {"kind": "bf-max-hybrid", "max_iterations": 3}
    ),
    **{
        name: DecoderPreset(
            name, _LEDACRYPT_CCA, {"kind": "ledacrypt", "first_threshold": first, "correctable": z}
        )
        for name, (_, first, z) in _LEDACRYPT_KEM.items()
    },
    "classic": DecoderPreset(
        "bike-l1",
        "qcmdpc_decoder's CLASSIC",
        _settings("bitflip", 100, "syndrome", errors="oracle"),
    ),
    "error-floor-bgf": DecoderPreset(
        "error-floor",
        "Arpin et al.",
        _settings("black-gray", 7, "syndrome", form="arpin", minimum=1) | {"masked_threshold": 8},
    ),
}


@dataclass(frozen=True)
class Fit:
    """A decoder keeps numbers of `preset` that were chosen for these parameters of its code."""

    preset: str
    code: str | Code
    parameters: tuple[str, ...]
    is_derivable: bool

    @property
    def code_table(self) -> str | Settings:
        """The preset's code, as a study would give it."""
        return self.code if isinstance(self.code, str) else asdict(self.code)

    def warning(self, codes: Iterable[Code]) -> str | None:
        own = vars(CODES[self.code].code if isinstance(self.code, str) else self.code)
        used = [vars(code) for code in codes]
        changed = [key for key in self.parameters if any(code[key] != own[key] for code in used)]
        if not changed:
            return None
        return (
            f"the thresholds of preset {self.preset!r} were made for "
            f"{', '.join(f'{key} = {own[key]}' for key in changed)}, and may decode badly on "
            "another code"
            + ('; threshold = "bike-flip" derives them for each code' if self.is_derivable else "")
        )


def _fitted_parameters(settings: Settings, given: Settings) -> tuple[str, ...]:
    kept, changes = settings.keys() - given.keys(), given.get("threshold", {})
    if isinstance(changes, Mapping) and "rule" not in (keys := read_table(changes).keys()):
        kept |= settings.get("threshold", {}).keys() - keys
    if kept & {"intercept", "slope", "values", "breakpoints", "first_threshold"}:
        return "n0", "r", "d", "t"
    return ("d",) if "masked_threshold" in kept else ()


def fit_of(name: str, preset: DecoderPreset, given: Settings) -> Fit:
    """For a decoder that overrides the preset with `given`. Numbers given there are the user's."""
    is_derivable = preset.settings.get("threshold", {}).get("rule") == "bike-flip"
    return Fit(name, preset.code, _fitted_parameters(preset.settings, given), is_derivable)


def listed_presets() -> dict[str, list[Settings]]:
    codes = [
        {"name": name, **vars(preset.code), "syndrome_noise": preset.noise, "source": preset.source}
        for name, preset in CODES.items()
    ]
    decoders = [{"name": name, **vars(preset)} for name, preset in DECODERS.items()]
    # A copy, since users may edit the settings that they get.
    return deepcopy({"codes": codes, "decoders": decoders})
