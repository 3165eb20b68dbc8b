"""Stands in for a compiler, which takes minutes over the worker and cannot fail on cue.

It notes each call in the file CALLS. For a source it runs the real preprocessor if PREPROCESS is
set, and what it links is a copy of the scripted worker.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

words = sys.argv[1:]
trouble = os.environ.get("TROUBLE", "")
if words == ["--version"]:
    print("stand-in 4.8.5")
    sys.exit(0)
if trouble == "old":
    sys.exit("unrecognized command line option '-std=c++20'")
if any(word.endswith("test.cc") for word in words):
    sys.exit(0)

output = words[words.index("-o") + 1]
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps({"pid": os.getpid(), "words": words}), file=calls)
if "-c" not in words:
    time.sleep(float(os.environ.get("LINK_SECONDS", 0)))
    shutil.copy(Path(os.environ["AUTOTUNE_TEST_BIN"], "scripted_worker"), output)
    sys.exit(0)
while os.path.exists(os.environ.get("HOLD", "")):
    time.sleep(0.02)
if trouble == "error":
    sys.exit("In file included from unit.cc:1:\nbert.cc:3:1: error: no such module")
if "PREPROCESS" in os.environ:
    sys.exit(subprocess.run(["g++", "-M", *words]).returncode)
