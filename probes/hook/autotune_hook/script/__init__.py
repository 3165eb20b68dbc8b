"""Learns how a script can be given other settings: its flags, and the switches that suit it.

parsers.py lists the flags, places.py finds the lines that an export would change, and survey.py
sends both. autotune asks for this in the first run only, by setting AUTOTUNE_FLAGS to a pattern for
the names that are of interest.
"""

import os


def install() -> None:
    if "AUTOTUNE_FLAGS" in os.environ:
        from . import parsers

        parsers.attach()
