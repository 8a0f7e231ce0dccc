"""The threshold rules in exact arithmetic, each value found by search from its definition."""

from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from math import ceil, comb, floor

ROUND = {"floor": floor, "ceil": ceil}


def exact(number):
    return Fraction(str(number))


def majority(d):
    return (d + 1) // 2


@cache
def odd_sums(n, w, u, below):
    """The sums of rho_l and of (l - 1) rho_l over odd l < below."""
    odd = range(1, min(below, u + 1, w + 1), 2)
    rho = {k: Fraction(comb(w, k) * comb(n - w, u - k), comb(n, u)) for k in odd}
    return sum(rho.values()), sum((k - 1) * p for k, p in rho.items())


def vasseur_chances(code, s, u):
    n, d, w = code["n0"] * code["r"], code["d"], code["n0"] * code["d"]
    total, excess = odd_sums(n, w, u, min(10, u))
    x = s * excess / total if total else Fraction(0)
    return ((w - 1) * s - x) / (d * (n - u)), (s + x) / (d * u)


def least_likelier_error(code, u, pi0, pi1, first):
    n, d = code["n0"] * code["r"], code["d"]
    for k in range(first, d + 1):
        if u * pi1**k * (1 - pi1) ** (d - k) >= (n - u) * pi0**k * (1 - pi0) ** (d - k):
            return k
    return d + 1


@cache
def _vasseur(n0, r, d, s, u):
    code = {"n0": n0, "r": r, "d": d}
    pi0, pi1 = vasseur_chances(code, s, u)
    return d if max(pi0, pi1) >= 1 else min(d, least_likelier_error(code, u, pi0, pi1, 0))


def vasseur(code, s, u):
    return _vasseur(code["n0"], code["r"], code["d"], s, u)


def arpin_excess(code):
    n, w = code["n0"] * code["r"], code["n0"] * code["d"]
    return Fraction(code["r"] * odd_sums(n, w, code["t"], n + 1)[1])


def arpin(code, s):
    n, d, t, x = code["n0"] * code["r"], code["d"], code["t"], arpin_excess(code)
    pi0, pi1 = (code["n0"] * d * s - x) / (d * (n - t)), (s + x) / (d * t)
    return least_likelier_error(code, t, pi0, pi1, 1)


def gallager(code, iterations):
    """In 200 digits: exact fractions grow by a factor of w * d in length at every iteration."""
    n, d, w = code["n0"] * code["r"], code["d"], code["n0"] * code["d"]

    def tail(p, b):
        return sum(comb(d - 1, k) * p**k * (1 - p) ** (d - 1 - k) for k in range(b, d))

    with localcontext(prec=200):
        p = p0 = Decimal(code["t"]) / n
        schedule = []
        for _ in range(iterations):
            a = (1 + (1 - 2 * p) ** (w - 1)) / 2
            if 1 - a < Decimal("1e-100"):
                schedule.append(majority(d))
                continue
            fits = (b for b in range(d + 1) if (1 - p0) / p0 <= (a / (1 - a)) ** (2 * b - d + 1))
            schedule.append(b := next(fits, d + 1))
            p = p0 - p0 * tail(a, b) + (1 - p0) * tail(1 - a, b)
    return schedule


def bike_flip(rule, d, iteration, s, s0):
    now, first = (exact(rule["intercept"]) + exact(rule["slope"]) * x for x in (s, s0))
    m = majority(d)
    limit = {1: first, 2: (2 * first + m) / 3, 3: (first + 2 * m) / 3}.get(iteration, m)
    offset = exact(rule.get("offsets", [0])[:iteration][-1])
    return ROUND[rule.get("rounding", "ceil")](max(now, limit + rule["delta"] + offset))


def threshold(rule, code, *, iteration, s, s0=0, estimate=0, residual=0, largest=0):
    name, minimum = rule["rule"], majority(code["d"])
    if name == "schedule":
        value, minimum = rule["values"][min(iteration, len(rule["values"])) - 1], 1
    elif name == "max-delta":
        value, minimum = largest - rule["delta"], 1
    elif name == "affine":
        line = exact(rule["intercept"]) + exact(rule["slope"]) * s
        value = ROUND[rule.get("rounding", "floor")](line)
    elif name == "gallager":
        value = gallager(code, iteration)[-1]
    elif name == "bike-flip":
        value = bike_flip(rule, code["d"], iteration, s, s0)
    elif rule.get("form") == "arpin":
        value = arpin(code, s)
    else:
        t = code["t"]
        errors = {"initial": t, "estimate": max(1, t - estimate), "oracle": residual}
        value = vasseur(code, s, max(1, errors[rule.get("errors", "initial")]))
    return max(value, rule.get("minimum", minimum))


@cache
def _alpha_threshold(r, d, pi0, alpha):
    likely = [
        k
        for k in range(majority(d), d + 1)
        if comb(d, k) * pi0**k * (1 - pi0) ** (d - k) > exact(alpha) / r
    ]
    return min(d, max(likely, default=majority(d)) + 1)


def alpha_threshold(code, s, u, alpha):
    return _alpha_threshold(code["r"], code["d"], vasseur_chances(code, s, u)[0], alpha)
