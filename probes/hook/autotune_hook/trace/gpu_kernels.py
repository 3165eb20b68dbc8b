"""Makes PyTorch on the CPU choose the operators, and keep the tensors, that it would on a GPU."""

from __future__ import annotations

import functools
import sys
import warnings
from typing import Any

import torch

_OLDEST_TORCH = (2, 3)
# CUDA's autocast runs these in fp32, and the CPU's does not.
_IN_FP32 = (
    "layer_norm",
    "group_norm",
    "softmax.int",
    "log_softmax.int",
    "sum",
    "sum.dim_IntList",
    "cumsum",
    "pow.Tensor_Scalar",
    "exp",
    "log",
    "rsqrt",
    "softplus",
    "upsample_nearest2d",
    "upsample_bilinear2d",
)
_libraries: list[Any] = []  # Their kernels last as long as they do.


def _dropout(tensor: Any, chance: float, is_training: bool) -> Any:
    """The CPU would keep a mask of floats, and take three passes."""
    return torch.native_dropout(tensor, chance, True)[0] if is_training and chance else tensor


def _attention(
    query: Any,
    key: Any,
    value: Any,
    mask: Any = None,
    dropout: float = 0,
    is_causal: bool = False,
    **more: Any,
) -> Any:
    """The CPU's fused kernel takes neither dropout nor a mask that is learned, and a GPU's do."""
    return torch.ops.aten.scaled_dot_product_attention.default.decompose(
        query, key, value, None if mask is None else mask.detach(), 0.0, is_causal, **more
    )


def _in_fp32(operator: Any, *args: Any, **kwargs: Any) -> Any:
    has_own_type = any(isinstance(item, torch.dtype) for item in (*args, *kwargs.values()))
    narrow = () if has_own_type else (torch.half, torch.bfloat16)
    widened = [item.float() if getattr(item, "dtype", None) in narrow else item for item in args]
    autocast = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU)
    with torch._C._ExcludeDispatchKeyGuard(autocast):
        return operator(*widened, **kwargs)


def attach() -> None:
    if torch.__version__ < _OLDEST_TORCH:
        raise RuntimeError(f"a trace needs PyTorch 2.3 or later, and this is {torch.__version__}")
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    library.impl("dropout", _dropout, "AutogradCPU")
    library.impl("scaled_dot_product_attention", _attention, "AutogradCPU")
    for name in _IN_FP32:
        packet, _, overload = name.partition(".")
        operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
        if not torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{name}", "AutocastCPU"):
            library.impl(name, functools.partial(_in_fp32, operator), "AutocastCPU")
    # CUDA's autocast leaves its softmax in half precision, and widens only the result.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch warns that a kernel is replaced.
        library.impl("cross_entropy_loss", torch.library.fallthrough_kernel, "AutocastCPU")
    # On a GPU an optimizer updates all weights at once, with a temporary tensor for each.
    optimizers = sys.modules["torch.optim.optimizer"]
    optimizers._get_foreach_kernels_supported_devices = lambda: ["cpu"]  # type: ignore[attr-defined]
