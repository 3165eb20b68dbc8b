"""Writes a reference model's weights, an input and its output: `reference.py NAME FOLDER`.

values.bin holds them all as floats, in the order of autotune's models, and shapes.json
their shapes.
"""

import json
import sys
from pathlib import Path

import torch
from torch import nn

CLASSES = 11


def first(named, *endings):
    """libtorch lists a module's own parameters before its children's."""
    return [p for _, p in sorted(named, key=lambda entry: not entry[0].endswith(endings))]


def image_model(name):
    import torchvision

    options = {
        "inception_v3": {"aux_logits": False, "init_weights": False},
        "vit_b_16": {"image_size": 80},
    }
    model = torchvision.models.get_model(name, num_classes=CLASSES, **options.get(name, {}))
    if name == "vit_b_16":
        nn.init.normal_(model.heads.head.weight, std=0.05)  # It starts as zeros.
    elif name in ("alexnet", "inception_v3", "mobilenet_v2"):
        for layer in model.modules():
            if isinstance(layer, nn.Conv2d):  # Or the signal fades, and any input would pass.
                nn.init.kaiming_normal_(layer.weight)
    weights = first(model.named_parameters(), "class_token", "pos_embedding")
    return model, weights, torch.randn(2, 3, 80, 80), model


def simclr():
    import torchvision

    trunk = torchvision.models.resnet50()
    trunk.fc = nn.Identity()
    layers = []
    for width in (2048, 2048, 128):
        layers += [nn.Linear(2048, width, bias=False), nn.BatchNorm1d(width), nn.ReLU()]
    model = nn.Sequential(trunk, *layers[:-1])
    return model, list(model.parameters()), torch.randn(2, 3, 80, 80), model


def language_model(name):
    import transformers

    if name == "gpt2":
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=CLASSES))
        is_conv1d = lambda n: n.endswith(("c_attn.weight", "c_proj.weight", "c_fc.weight"))  # noqa: E731
        weights = [p.t() if is_conv1d(n) else p for n, p in model.named_parameters()]
    else:
        sizes = {"hidden_size": 128, "intermediate_size": 512, "num_attention_heads": 2}
        config = transformers.BertConfig(vocab_size=CLASSES, num_hidden_layers=2, **sizes)
        model = transformers.BertForMaskedLM(config)
        weights = first(model.named_parameters(), "predictions.bias")
    return model, weights, torch.randint(CLASSES, (2, 9)), lambda tokens: model(tokens).logits


@torch.no_grad()
def main(name, folder):
    torch.manual_seed(0)
    if name == "simclr_resnet50":
        model, weights, inputs, run = simclr()
    else:
        make = language_model if name in ("gpt2", "bert_tiny") else image_model
        model, weights, inputs, run = make(name)
    model.eval()
    buffers = [b for n, b in model.named_buffers() if "running_" in n]
    for tensor in [*weights, *buffers]:
        if tensor.dim() == 1:  # Biases and scales start out all alike.
            tensor.add_(0.05 * torch.rand_like(tensor))
    tensors = [*weights, *buffers, inputs, run(inputs)]
    (folder / "shapes.json").write_text(json.dumps([list(t.shape) for t in tensors]))
    with (folder / "values.bin").open("wb") as file:
        for tensor in tensors:
            file.write(tensor.float().contiguous().numpy().data)


main(sys.argv[1], Path(sys.argv[2]))
