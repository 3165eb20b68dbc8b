// One rank of the strategy tests. It trains on its share of a few global batches that are the same
// however they are split, then writes how far each weight moved to stdout, as raw floats.
// It joins a process group if the request has a `rendezvous`, and the request's `overflow_step`
// names a step whose gradients are not finite.

#include <ATen/Parallel.h>
#include <torch/utils.h>

#include <iostream>
#include <limits>

#include "probes/worker/trainer.h"
#include "probes/worker/workload.h"

namespace {

at::Tensor Weights(autotune::worker::Trainer& trainer) {
  std::vector<at::Tensor> parts;
  for (const at::Tensor& parameter : trainer.network().parameters()) {
    parts.push_back(parameter.detach().flatten().cpu());
  }
  return at::cat(parts);
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  autotune::worker::Request request = autotune::worker::ParseRequest(argv[1]);
  request.seed = request.rank;  // The strategy must hand out rank 0's weights.
  const int overflow_step = nlohmann::json::parse(argv[1]).value("overflow_step", -1);
  at::set_num_threads(1);
  at::globalContext().setAllowTF32CuDNN(false);
  autotune::worker::SelectDevice(request);
  autotune::worker::Trainer trainer(request, request.rendezvous.empty()
                                                 ? autotune::worker::Group()
                                                 : autotune::worker::JoinGroup(request));
  trainer.network().eval();  // BatchNorm's statistics and dropout depend on the split.
  const at::Tensor before = Weights(trainer);
  for (int step = 0; step < 4; ++step) {
    torch::manual_seed(100 + step);
    const int64_t size = request.batch_size;
    const auto whole =
        trainer.network().RandomBatch(size * request.accumulation * request.replicas);
    if (step == overflow_step) whole.inputs.mul_(std::numeric_limits<float>::infinity());
    std::vector<autotune::models::Batch> own;
    for (int64_t i = 0; i < request.accumulation; ++i) {
      const int64_t first = (request.rank * request.accumulation + i) * size;
      own.push_back(trainer.Place(
          {whole.inputs.narrow(0, first, size), whole.targets.narrow(0, first, size)}));
    }
    auto next = own.begin();
    trainer.Step(request.accumulation, [&](auto&) { return *next++; });
  }
  const at::Tensor moved = Weights(trainer) - before;
  std::cout.write(static_cast<const char*>(moved.data_ptr()), static_cast<int64_t>(moved.nbytes()));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
