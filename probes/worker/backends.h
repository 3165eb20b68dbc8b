#pragma once

#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

#include <chrono>
#include <string>

namespace autotune::worker {

// autotune keeps the deadlines, and may pause a rank while its peer waits in a collective.
inline constexpr std::chrono::hours kCollectiveTimeout{24};

// Listens on that address only.
c10::intrusive_ptr<c10d::Backend> MakeGlooBackend(const c10::intrusive_ptr<c10d::Store>& store,
                                                  int rank, int replicas,
                                                  const std::string& address);

// Defined only in a build against a CUDA PyTorch.
c10::intrusive_ptr<c10d::Backend> MakeNcclBackend(const c10::intrusive_ptr<c10d::Store>& store,
                                                  int rank, int replicas);

}  // namespace autotune::worker
