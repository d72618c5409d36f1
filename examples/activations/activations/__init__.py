"""CUTLASS's activation functions as PyTorch operators."""

import torch

from . import _C  # type: ignore[attr-defined]  # noqa: F401 (importing it registers the operators)

gelu = torch.ops.activations.gelu
silu = torch.ops.activations.silu
