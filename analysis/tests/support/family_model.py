"""Definitions that the tests of instance families and of causes share."""

from collections import Counter
from itertools import combinations

from qcdfr._methods.causes.failures import Instance
from running import traced_instances


def drawn(task, count):
    return [Instance.traced(line, task).columns() for line in traced_instances(task, range(count))]


def moved(support, r, shift=0, scale=1):
    return tuple(sorted(scale * (i + shift) % r for i in support))


def mu(support, r, distance):
    return sum((b - a) % r in (distance, r - distance) for a, b in combinations(support, 2))


def nu(key, r, shift):
    return len(set(key[0]) & set(moved(key[1], r, shift)))


def largest_overlap_sum(key, r, z):
    sums = []
    for block, checks in enumerate(key):
        shared = Counter((k, (c - a) % r) for c in checks for k, h in enumerate(key) for a in h)
        del shared[block, 0]
        sums.append(sum(count for _, count in shared.most_common(z)))
    return max(sums)


def passes_ledacrypt(key, r, z):
    return largest_overlap_sum(key, r, z) + largest_overlap_sum(key, r, z - 1) < len(key[0])


def words(key, r, name):
    def placed(support, block, z):
        return {block * r + i for i in moved(support, r, z)}

    if name == "N":
        return [placed(h, block, z) for block, h in enumerate(key) for z in range(r)]
    if name == "half-codeword":
        return [placed(key[1 - block], block, z) for block in (0, 1) for z in range(r)]
    if name == "2N":
        return [placed(key[0], 0, y) | placed(key[1], 1, z) for y in range(r) for z in range(r)]
    return [placed(key[1], 0, z) | placed(key[0], 1, z) for z in range(r)]
