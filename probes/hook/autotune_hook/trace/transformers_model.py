"""Builds the model of a Transformers config with random weights, and trains it as Trainer does."""

from __future__ import annotations

from typing import Any

import torch
import transformers

TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
# A class whose name ends so computes a loss from `labels`. The first two take one for each sample.
_TASKS = (
    "ForSequenceClassification",
    "ForImageClassification",
    "ForTokenClassification",
    "ForCausalLM",
    "LMHeadModel",
    "ForMaskedLM",
    "ForConditionalGeneration",
)
_TASKS_OF_BARE_MODELS = ("SEQ_TO_SEQ_CAUSAL_LM", "MASKED_LM", "CAUSAL_LM", "IMAGE_CLASSIFICATION")
_USUAL_LENGTH = 2048


class Unusable(Exception):
    """Its text is for the user."""


def read_config(settings: dict[str, Any]) -> Any:
    attention = {"attn_implementation": settings["attention"]} if "attention" in settings else {}
    try:
        config = transformers.AutoConfig.from_pretrained(
            settings["model"], trust_remote_code=False, **attention
        )
    except (OSError, ValueError) as error:
        raise Unusable(str(error).splitlines()[0]) from error
    text = config.get_text_config()
    text.use_cache = False
    if "flash" in (config._attn_implementation or ""):
        config._attn_implementation = "sdpa"  # It runs the same kernel, and needs no package.
    if config.is_encoder_decoder and getattr(config, "decoder_start_token_id", None) is None:
        config.decoder_start_token_id = 0
    # Some models keep a few of their positions for themselves.
    most = 1 << (_longest(text) or _USUAL_LENGTH).bit_length() - 1
    length = settings.setdefault("seq_len", min(_USUAL_LENGTH, most))
    is_rotary = getattr(text, "rope_parameters", getattr(text, "rope_theta", 0))
    if not is_rotary and 0 < _longest(text) < length:
        raise Unusable(f"it has {_longest(text)} positions, and --seq-len is {length}")
    # A window around the whole sequence changes nothing, and its mask rules out flash attention.
    has_window = (getattr(text, "sliding_window", None) or 0) >= length
    if has_window and "sliding_attention" not in (getattr(text, "layer_types", None) or ()):
        text.sliding_window = None
    return config


def _longest(config: Any) -> int:
    return max(0, getattr(config, "max_position_embeddings", None) or 0)


def _model_class(config: Any) -> Any:
    for name in config.architectures or ():
        if name.endswith(_TASKS) and hasattr(transformers, name):
            return getattr(transformers, name)
    # Of a model that has an encoder and a decoder, the other heads would take only one.
    for task in _TASKS_OF_BARE_MODELS[: 1 if config.is_encoder_decoder else None]:
        classes = getattr(transformers, f"MODEL_FOR_{task}_MAPPING")
        if type(config) in classes:
            found = classes[type(config)]
            return found[0] if isinstance(found, tuple) else found
    raise Unusable(f"{config.model_type} is no model of text or of image classes; plan your script")


class _Adapted(torch.nn.Module):
    """A frozen projection with LoRA's two small matrices, which are in fp32 as PEFT's are."""

    def __init__(self, base: Any, rank: int) -> None:
        super().__init__()
        outputs, inputs = base.weight.shape
        if not isinstance(base, torch.nn.Linear):  # GPT-2 keeps its matrices transposed.
            inputs, outputs = outputs, inputs
        self.base, self.weight = base, base.weight
        self.down = torch.nn.Linear(inputs, rank, bias=False)
        self.up = torch.nn.Linear(rank, outputs, bias=False)
        torch.nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Any) -> Any:
        result = self.base(inputs)
        return (result + self.up(self.down(inputs.float())) * 2).to(result.dtype)


def _add_lora(model: Any, rank: int) -> None:
    model.requires_grad_(False)
    projections = [
        (layer, name, child)
        for layer in model.modules()
        if type(layer).__name__.endswith("Attention")
        for name, child in layer.named_children()
        if type(child).__name__ in ("Linear", "Conv1D")
    ]
    if not projections:
        raise Unusable("it has no attention whose projections LoRA could adapt")
    for layer, name, child in projections:
        setattr(layer, name, _Adapted(child, rank))


def layers_of(module: Any) -> list[Any]:
    """Returns the layers that FSDP wraps: the members of the outermost lists of modules."""
    if isinstance(module, torch.nn.ModuleList):
        return list(module)
    return [layer for child in module.children() for layer in layers_of(child)]


def _weight_bytes(module: Any) -> int:
    return sum(weight.nbytes for weight in module.parameters())


class Training:
    def __init__(self, config: Any, settings: dict[str, Any]) -> None:
        self._settings = settings
        torch.set_default_dtype(TYPES.get(settings["weights"], torch.float32))
        self.model = _model_class(config)(config).train()
        torch.set_default_dtype(torch.float32)
        if settings["method"] == "lora":
            _add_lora(self.model, settings["lora_rank"])
        self.called = self.model  # A wrapper for several GPUs takes its place.
        self.optimizer: Any = None

    def describe(self) -> dict[str, Any]:
        is_text = self.model.main_input_name == "input_ids"
        layers = list(map(_weight_bytes, layers_of(self.model)))
        return {
            "layer_bytes": max(layers, default=0),
            "outer_bytes": _weight_bytes(self.model) - sum(layers),
            "architecture": type(self.model).__name__,
            "seq_len": self._settings["seq_len"] if is_text else 0,
            "can_recompute": self.model.supports_gradient_checkpointing,
        }

    def trained(self) -> list[Any]:
        return [weight for weight in self.model.parameters() if weight.requires_grad]

    def make_optimizer(self, fused: bool) -> None:
        name, options = self._settings["optimizer"], {"lr": 1e-6, "fused": fused or None}
        if name == "sgd":
            self.optimizer = torch.optim.SGD(self.trained(), momentum=0.9, **options)
        elif name != "none":
            kind = torch.optim.Adam if name == "adam" else torch.optim.AdamW
            self.optimizer = kind(self.trained(), **options)

    def set_recompute(self, is_on: bool) -> None:
        if is_on and not self.model.supports_gradient_checkpointing:
            raise Unusable(f"{type(self.model).__name__} cannot recompute its activations")
        if is_on:
            self.model.gradient_checkpointing_enable({"use_reentrant": False})
        elif self.model.is_gradient_checkpointing:
            self.model.gradient_checkpointing_disable()

    def batch(self, size: int) -> dict[str, Any]:
        """Every sequence has the full length, as packed ones do."""
        model, config = self.model, self.model.config
        if model.main_input_name == "pixel_values" and hasattr(config, "num_channels"):
            side = self._settings.get("image_size") or getattr(config, "image_size", 224)
            inputs = torch.zeros(size, config.num_channels, side, side, dtype=model.dtype)
        elif model.main_input_name == "input_ids":
            tokens = config.get_text_config().vocab_size
            inputs = torch.randint(tokens // 2, tokens, (size, self._settings["seq_len"]))
        else:
            raise Unusable(f"it takes {model.main_input_name}, which only your own script can make")
        name = type(model).__name__
        labels = inputs
        if name.endswith("Classification"):
            labels = torch.zeros(inputs.shape[: 1 if name.endswith(_TASKS[:2]) else 2]).long()
        return {model.main_input_name: inputs, "labels": labels}

    def accumulate(self, batch: dict[str, Any], precision: str) -> None:
        device = batch["labels"].device.type
        with torch.autocast(device, TYPES.get(precision), enabled=precision in TYPES):
            loss = self.called(**batch).loss
        loss.backward()

    def update(self) -> None:
        if self.optimizer is not None:
            torch.nn.utils.clip_grad_norm_(self.trained(), 1.0)
            self.optimizer.step()
        self.model.zero_grad()
