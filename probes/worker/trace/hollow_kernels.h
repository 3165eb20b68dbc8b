#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <string>
#include <vector>

namespace autotune::worker {

// The defined tensors among these arguments or results, with those in lists.
std::vector<at::Tensor> TensorsIn(c10::ArrayRef<c10::IValue> values);

// Takes the operator's arguments off the stack, and leaves results of the right shapes there. It
// computes them only if that is cheap, or once if their shapes cannot be known otherwise.
void CallHollow(const c10::OperatorHandle& op, torch::jit::Stack& stack);

// From this call on, libtorch chooses the operators and keeps the tensors that it would on a GPU.
void UseKernelsOfGpus();

}  // namespace autotune::worker
