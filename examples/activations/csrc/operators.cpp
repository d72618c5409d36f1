// PyTorch's headers stay out of the .cu files, which then compile in seconds.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "launchers.h"

template <auto launch> static at::Tensor activate(const at::Tensor &tensor)
{
    TORCH_CHECK(tensor.scalar_type() == at::kFloat, "the tensor must hold 32-bit floats");
    c10::cuda::CUDAGuard guard(tensor.device());
    at::Tensor input = tensor.contiguous();
    at::Tensor output = at::empty_like(input);
    if (input.numel() == 0)
        return output;
    launch(input.const_data_ptr<float>(), output.mutable_data_ptr<float>(), input.numel(),
           c10::cuda::getCurrentCUDAStream());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return output;
}

TORCH_LIBRARY(activations, library)
{
#define DEFINE(name)                                                                                                   \
    library.def(#name "(Tensor input) -> Tensor");                                                                     \
    library.impl(#name, c10::DispatchKey::CUDA, &activate<launch_##name>);
    FOR_EACH_ACTIVATION(DEFINE)
}
