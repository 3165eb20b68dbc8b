"""Lets one start of a script serve many trials.

orders.py stops all ranks at the same step and waits for the next trial, turning.py gives the
switches that trial's values, and iterators.py lets an epoch go on with other workers.
"""
