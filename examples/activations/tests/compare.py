"""Compares the installed operators with PyTorch's own."""

import activations
import torch

if not torch.cuda.is_available():
    print("The operators are loaded, but there is no GPU to run them on.")
else:
    values = torch.linspace(-8, 8, 1_000_003, device="cuda")
    torch.testing.assert_close(activations.gelu(values), torch.nn.functional.gelu(values))
    torch.testing.assert_close(activations.silu(values), torch.nn.functional.silu(values))
    print("gelu and silu give PyTorch's own results.")
