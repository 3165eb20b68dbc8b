"""Traces a training step for `autotune plan`: its operators, and the life of each of its tensors.

recorder.py sees every operator, and hollow.py stands in for those that would take time or memory.
gpu_kernels.py makes PyTorch choose the operators that it would on a GPU. The step is that of the
user's script (script_step.py, with pretence.py) or of a Transformers config (transformers_step.py).
What the operators cost is for autotune to say.
"""
