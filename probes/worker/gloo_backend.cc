#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "probes/worker/backends.h"

namespace autotune::worker {

c10::intrusive_ptr<c10d::Backend> MakeGlooBackend(const c10::intrusive_ptr<c10d::Store>& store,
                                                  int rank, int replicas,
                                                  const std::string& address) {
  const auto options = c10d::ProcessGroupGloo::Options::create(kCollectiveTimeout);
  options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForHostname(address));
  return c10::make_intrusive<c10d::ProcessGroupGloo>(store, rank, replicas, options);
}

}  // namespace autotune::worker
