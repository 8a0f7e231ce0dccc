"""The kind `bitflip` in NumPy, written from its definition and sharing nothing with the engine."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from stream_model import DECODER


@dataclass
class Outcome:
    iterations: int
    residual: list[int]
    cleared: bool  # the syndrome was cleared, by the right estimate or by another


def threshold_of(rule, *, d, iteration, syndrome_weight, largest_counter, restarts):
    minimum = 1
    if rule["rule"] == "schedule":
        value = rule["values"][min(iteration, len(rule["values"])) - 1]
    elif rule["rule"] == "max-delta":
        value = largest_counter - (rule["delta"] - restarts)
    else:
        exact = Fraction(str(rule["intercept"])) + Fraction(str(rule["slope"])) * syndrome_weight
        value = math.ceil(exact) if rule.get("rounding") == "ceil" else math.floor(exact)
        minimum = (d + 1) // 2
    return max(value, rule.get("minimum", minimum))


def checks_of(supports, r):
    """Row j lists the checks that position j touches."""
    return np.concatenate([(np.arange(r)[:, None] + support) % r for support in supports])


def decode(population, decoder, instance):
    r, d = population.code["r"], population.code["d"]
    rule, attempt = decoder["threshold"], decoder.get("attempt_iterations")
    cap = decoder["max_iterations"]
    if attempt:
        cap = min(cap, attempt * (rule["delta"] + 1))
    checks = checks_of(instance["h"], r)
    residual, syndrome = np.zeros(len(checks), bool), np.zeros(r, np.int64)
    syndrome[instance["noise"]] = 1

    def flip(positions):
        for j in positions:
            residual[j] ^= True
            syndrome[checks[j]] ^= 1

    flip(instance["e"])
    error = residual.copy()
    done = 0
    while syndrome.sum() > len(instance["noise"]) and done < cap:
        if attempt and done % attempt == 0:
            flip(np.flatnonzero(residual ^ error))
        counted = checks
        if left_out := decoder.get("reduced_weight"):
            draws = population.stream(DECODER, instance["trial"], done + 1)
            kept = [np.roll(sorted(h), -draws.below(d))[left_out:] for h in instance["h"]]
            counted = checks_of(kept, r)
        counters = syndrome[counted].sum(axis=1)
        threshold = threshold_of(
            rule,
            d=d,
            iteration=done + 1,
            syndrome_weight=int(syndrome.sum()),
            largest_counter=int(counters.max()),
            restarts=done // attempt if attempt else 0,
        )
        if decoder.get("update") == "sequential":
            j = 0
            while (ahead := np.flatnonzero(syndrome[counted[j:]].sum(axis=1) >= threshold)).size:
                flip([j + ahead[0]])
                j += ahead[0] + 1
        else:
            flip(np.flatnonzero(counters >= threshold))
        done += 1
    cleared = bool(syndrome.sum() <= len(instance["noise"]))
    return Outcome(done, np.flatnonzero(residual).tolist(), cleared)
