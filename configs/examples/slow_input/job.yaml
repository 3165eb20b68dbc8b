# From this folder, with a Python that has PyTorch: autotune --job job.yaml
command: [python, train.py, --bs, "32", -j, "{workers=0}"]
workers: 0..16 # More than there are CPUs, since these workers mostly wait.
budget: 3m
