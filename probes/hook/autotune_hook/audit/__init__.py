"""Makes two runs of a script comparable, and reports what each trained on, learned and saved.

chance.py gives them the same random numbers. samples.py, updates.py and checkpoints.py each send
their part in `audit` events, and autotune compares those.
"""


def attach() -> None:
    from . import chance, checkpoints, samples, updates

    for part in (chance, samples, updates, checkpoints):
        part.attach()
