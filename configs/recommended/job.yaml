# What `generate` tunes. The sizes are small enough for a few CPU cores; flags win over them.
model: [mlp, resnet18, mobilenet_v2, bert_tiny]
image_size: 64
seq_len: 64
global_batch: 32
budget: 1m
