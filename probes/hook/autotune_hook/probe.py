"""What autotune asks of the hook in this probe. Unasked, the hook changes nothing in the script."""

from __future__ import annotations

import json
import os

_request = json.loads(os.environ.get("AUTOTUNE_PROBE", "{}"))

# Stacks are sampled, to find the lines that are slow.
traces_lines: bool = _request.get("traces_lines", False)
# Batches of unlike sizes are drawn from all over the epoch.
scatters: bool = _request.get("scatters", False)
# A rehearsal may end an epoch, and bring an evaluation or a checkpoint forward.
rehearses: bool = _request.get("rehearses", False)
# An evaluation is watched for this long, and the rest of it is estimated. 0 runs all of it.
evaluation_seconds: float = _request.get("evaluation_seconds", 0)
# A rehearsal looks this long for the batch that needs most memory.
scan_seconds: float = _request.get("scan_seconds", 0)
# The value of each switch is read back.
reads_switches: bool = _request.get("reads_switches", False)
# The script may be held between two steps, and go on with another trial.
takes_turns: bool = _request.get("takes_turns", False)
# With "exact" or "nudged", the run is made comparable with others, and is not meant to be timed.
audit: str = _request.get("audit", "")
# With "hollow" or "real", a step is traced, and the run is not meant to be timed.
trace: str = _request.get("trace", "")
# These debugging modes, "autocast", or a trace's pretence of "cuda" are switched off.
without: list[str] = _request.get("without", [])
