#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

#include "search/domain/step_trace.h"

namespace autotune::worker {

// From this call on, CPU tensors get pages that take no memory until they are written to, and their
// lives are followed.
void UseHollowMemory();

// The role of the tensor's block. It is null for a tensor that has none.
std::string* RoleOf(const at::Tensor& tensor);

// Forgets the blocks that have been released. The others count as born before the step.
void BeginBlocksOfStep();
std::vector<TracedBlock> BlocksOfStep();

}  // namespace autotune::worker
