"""What each means of the sandbox adds to a probe, against none. Run nothing beside it."""

import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import autotune

FILES, ROUNDS = 300, 7
MEANS = ("none", "overlay", "redirect")


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def open_each(paths: list[str]) -> None:
    for path in paths:
        io.FileIO(path).close()


def probe(folder: Path) -> None:
    """Leaves its times in the kept folder, and then gives autotune something to measure."""
    from PIL import Image

    images = [str(path) for path in (folder / "images").iterdir()]
    start = [sys.executable, "-c", "import torch"]
    times = {
        "start Python and import torch": seconds(lambda: subprocess.run(start, check=True)),
        "open and close a file": seconds(lambda: open_each(images)) / FILES,
        "read and decode a JPEG": seconds(lambda: [Image.open(i).load() for i in images]) / FILES,
    }
    (folder / "kept/times").write_text(json.dumps(times))
    while True:
        time.sleep(0.01)
        print("100 samples/s", flush=True)


def times_under(means: str, folder: Path) -> dict[str, float]:
    os.environ["AUTOTUNE_SANDBOX"] = "" if means == "none" else means
    flags = ["--allow-writes"] if means == "none" else ["--keep", folder / "kept"]
    command = [sys.executable, __file__, folder]
    autotune("measure", *flags, "--metric", r"(\d+) samples/s", "--", *command)
    times: dict[str, float] = json.loads((folder / "kept/times").read_text())
    (folder / "kept/times").unlink()
    return times


def main() -> None:
    from PIL import Image

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "images").mkdir()
        (folder / "kept").mkdir()
        image = Image.effect_noise((500, 375), 30).convert("RGB")  # ImageNet's usual size.
        for number in range(FILES):
            image.save(folder / f"images/{number}.jpg")
        rounds = [{means: times_under(means, folder) for means in MEANS} for _ in range(ROUNDS)]
    for work in rounds[0]["none"]:
        print(f"{work}: {1000 * statistics.median(r['none'][work] for r in rounds):.3f} ms")
        for means in MEANS[1:]:
            ratio = statistics.median(r[means][work] / r["none"][work] for r in rounds)
            print(f"  {means}: {ratio:.2f}x")


if __name__ == "__main__":
    probe(Path(sys.argv[1])) if sys.argv[1:] else main()
