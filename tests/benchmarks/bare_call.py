"""Times a command as it is, compiled, tuned by hand, tuned by the bare call, and with its offers.

The runs are real and take turns, so give the command a working directory that it may write to.
"""

import argparse
import json
import os
import shlex
import statistics
import tempfile

from common import ROOT, autotune
from whole_run import wall_seconds


def switched(switches: dict[str, object], command: list[str]) -> list[str]:
    variables = f"AUTOTUNE_SWITCHES={json.dumps(switches)}", f"PYTHONPATH={ROOT}/probes/hook"
    return ["env", *variables, *command]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=shlex.split, help="as it runs today, in one argument")
    parser.add_argument("--by-hand", type=shlex.split, help="the same with flags chosen by hand")
    parser.add_argument("--switches", type=json.loads, default={}, help="those chosen by hand")
    parser.add_argument("--compiled", action="store_true", help="also time torch.compile alone")
    parser.add_argument("--tuned", help="the file of an earlier bare call")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = args.tuned or f"{folder}/tuned.yaml"
        if not args.tuned:
            autotune("--store", folder, "-o", file, "--", *args.command, directory=".")
        run = [os.environ["AUTOTUNE"], "run", file]
        commands = {"as it is": args.command, "bare call": run}
        with open(file) as text:
            if "offers: []" not in text.read():
                commands["with offers"] = [*run, "--allow", "precision,batch,order"]
        if args.compiled:
            commands["compiled"] = switched({"compile": "on"}, args.command)
        if args.by_hand:
            commands["by hand"] = switched(args.switches, args.by_hand)
        seconds: dict[str, list[float]] = {name: [] for name in commands}
        for number in range(args.rounds):
            for name in list(commands)[:: -1 if number % 2 else 1]:
                seconds[name].append(wall_seconds(*commands[name]))
    today = statistics.geometric_mean(seconds["as it is"])
    for name, own in seconds.items():
        each = ", ".join(f"{one:.0f}" for one in own)
        print(f"{name}: {today / statistics.geometric_mean(own):.2f}x ({each} s)")


if __name__ == "__main__":
    main()
