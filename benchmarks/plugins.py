"""Times BGF as a user's decoder, and through `qcdfr.Engine`, beside the built-in one."""

import statistics
import time
from collections import defaultdict

import qcdfr
from timing import ROOT, task_of, time_runner

ROUNDS = 7
EXAMPLE = {"code": "bike-l1", "max_iterations": 5}
# Each decoder, and the trials of one run. Start-up and rechecks are part of the time.
DECODERS = {
    "built in": ("bgf-l1", 200_000),
    "in C": (EXAMPLE | {"kind": "c", "file": ROOT / "examples/bgf.c"}, 200_000),
    "in Python": (EXAMPLE | {"kind": "python", "file": ROOT / "examples/bgf.py"}, 5_000),
}
BATCH = 5_000


def array_seconds() -> dict[str, float]:
    engine = qcdfr.Engine({"decoder": "bgf-l1"})
    start = time.process_time()
    drawn = engine.instances(range(BATCH))
    after_drawing = time.process_time()
    engine.counters(drawn.keys, drawn.syndromes)
    after_counting = time.process_time()
    engine.decode(drawn.keys, drawn.errors)
    return {
        "Engine.instances": (after_drawing - start) / BATCH,
        "Engine.counters": (after_counting - after_drawing) / BATCH,
        "Engine.decode": (time.process_time() - after_counting) / BATCH,
    }


def main() -> None:
    seconds = defaultdict(list)
    for _ in range(ROUNDS):
        for name, (decoder, trials) in DECODERS.items():
            seconds[name].append(time_runner(task_of({"decoder": decoder}), trials, None).per_trial)
        for name, each in array_seconds().items():
            seconds[name].append(each)
    print(f"CPU time a trial on {qcdfr.info()['cpu']}, median of {ROUNDS} rounds")
    for name, times in seconds.items():
        ratios = [own / usual for own, usual in zip(times, seconds["built in"], strict=True)]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        microseconds, ratio = 1e6 * statistics.median(times), statistics.median(ratios)
        print(f"{name:17} {microseconds:7.1f} µs  {ratio:6.2f} times the built-in ({spread})")


if __name__ == "__main__":
    main()
