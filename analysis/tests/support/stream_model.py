"""The random streams, rebuilt from docs/format.md on NumPy's Philox."""

import hashlib
import json

import numpy as np

KEY, ERROR, NOISE, DECODER = range(4)


def sha256_of(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).digest()


class Stream:
    def __init__(self, key, purpose, index, iteration=0):
        counter = index << 64 | purpose << 128 | iteration << 192
        # NumPy steps its counter before the first block.
        self._philox = np.random.Philox(key=key, counter=(counter - 1) % 2**256)
        self._words = []
        self.rejections = 0

    def word(self):
        if not self._words:
            self._words = list(divmod(int(self._philox.random_raw()), 2**32))
        return self._words.pop()

    def below(self, bound):
        while True:
            draw, low = divmod(self.word() * bound, 2**32)
            if low >= 2**32 % bound:
                return draw
            self.rejections += 1

    def subset(self, length, size):
        members = set()
        for last in range(length - size, length):
            draw = self.below(last + 1)
            members.add(last if draw in members else draw)
        return sorted(members)


class Population:
    """The trials of a study that has one code and spells out no default in [instances]."""

    def __init__(self, study):
        self.code = {"n0": 2} | study["code"]
        self.instances = study.get("instances", {})
        stated = json.loads(json.dumps(self.instances).replace(', "anchor": "none"', ""))
        hashed = {"seed": study.get("seed", 1), "code": self.code, "instances": stated}
        self.philox_key = int.from_bytes(sha256_of(hashed)[:16], "little")

    def stream(self, purpose, index, iteration=0):
        return Stream(self.philox_key, purpose, index, iteration)

    def instance(self, trial):
        n0, r, d, t = (self.code[name] for name in ("n0", "r", "d", "t"))
        draws = self.stream(KEY, trial // self.instances.get("trials_per_key", 1))
        h = [draws.subset(r, d) for _ in range(n0)]
        draws = self.stream(ERROR, trial)
        if self.instances.get("errors") == {"family": "split"}:
            e = [block * r + i for block in range(n0) for i in draws.subset(r, t // n0)]
        else:
            e = draws.subset(n0 * r, t)
        noise = self.stream(NOISE, trial).subset(r, self.instances.get("syndrome_noise", 0))
        return {"h": h, "e": e, "noise": noise, "trial": trial}
