"""Reads from a running script how long its run is, and what it does at intervals.

trainers.py asks a framework's trainer. For any other script, loops.py reads the loops that are on
the stack, with the help of expressions.py, and leaving.py ends one of them.
"""
