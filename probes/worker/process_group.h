#pragma once

#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "probes/worker/request.h"

namespace autotune::worker {

using Group = c10::intrusive_ptr<c10d::ProcessGroup>;

// Blocks until every rank has joined.
Group JoinGroup(const Request& request);

// In place. On a GPU these order the current stream after the collective; the host goes on.
void SumEverywhere(const Group& group, const at::Tensor& tensor);
void SumAt(const Group& group, const at::Tensor& tensor, int root);
void BroadcastFrom(const Group& group, const at::Tensor& tensor, int root);

}  // namespace autotune::worker
