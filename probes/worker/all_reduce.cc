#include "probes/worker/all_reduce.h"

#include <ATen/ATen.h>

#include <stdexcept>

#include "probes/worker/process_group.h"
#include "probes/worker/step_timer.h"
#include "probes/worker/workload.h"

namespace autotune::worker {

void RunAllReduces(const Request& request, Reporter& reporter) {
  constexpr int64_t kFloats = 4 << 20;
  const c10::Device device = SelectDevice(request);
  // Small whole numbers, so that the sum is exact in any order, and unlike those beside them.
  const at::Tensor pattern =
      at::arange(kFloats, at::device(device).dtype(at::kFloat)).remainder(251);
  const int64_t sum_of_ranks = int64_t{request.replicas} * (request.replicas - 1) / 2;
  // Each rank says when it has arrived, so that one that has not can be named.
  reporter.Send(protocol::Ready());
  const Group group = JoinGroup(request);
  for (int64_t index = 0; reporter.Await(index); ++index) {
    const at::Tensor buffer = pattern + (request.rank + index % 7);
    reporter.Send(protocol::Ready());
    StepTimer timer(device);
    SumEverywhere(group, buffer);
    timer.Mark(Phase::kSync);
    if (!buffer.equal((pattern + index % 7) * request.replicas + sum_of_ranks)) {
      throw std::runtime_error(
          c10::str("rank ", request.rank, " got wrong values from an all-reduce"));
    }
    protocol::Step step{
        .rank = request.rank, .index = index, .samples = static_cast<int64_t>(buffer.nbytes())};
    timer.Read(step);
    reporter.Send(step);
  }
}

}  // namespace autotune::worker
