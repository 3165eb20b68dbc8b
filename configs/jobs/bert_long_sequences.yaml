# Long sequences under a memory limit: finds the micro-batch and accumulation that fit.
model: bert_tiny
seq_len: 512
global_batch: 16
batch_size: 1..8
memory_limit: 2GiB
