"""Makes a probe meet in seconds what the real run meets after hours.

rehearsal.py leads through the stages, at the step that agreement.py settles for all ranks.
order.py chooses which batches an epoch draws, and worst_batch.py finds the largest.
"""
