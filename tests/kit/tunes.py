"""What is asked of every tune in the kit."""

from part import Document, Part

TOLERANCE = 0.1
SHOWN_KNOBS = ("batch_size", "precision", "layout", "workers")


def describe(config: Document) -> str:
    return " ".join(f"{name}={config[name]}" for name in SHOWN_KNOBS if name in config)


def tune(part: Part, name: str, *arguments: object) -> Document:
    """Tunes to tuned.yaml, and records the winner beside the baseline."""
    tuned = part.autotune("tune", "--fresh", "--output", "tuned.yaml", *arguments)
    statuses = [probe["status"] for probe in tuned["probes"]]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    part.require("no probe crashes", "failed" not in statuses, counts)
    best, baseline = tuned["best"], tuned["baseline"]
    if not best:
        raise RuntimeError(f"the tune has no winner: {tuned['findings'][0]['message']}")
    confirmed = "confirmed" if tuned["confirmed"] else "not confirmed"
    part.compare(
        name,
        best["samples_per_second"],
        "of the baseline",
        (baseline or {}).get("samples_per_second"),
        note=f"{confirmed}; {describe(best['config'])}",
    )
    return tuned
