# autotune --job configs/jobs/vgg16.yaml
# Any long option can stand here under its name. Flags on the command line win.
model: vgg16
gpus: 2
budget: 5m
