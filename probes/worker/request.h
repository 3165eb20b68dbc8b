#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "base/fields.h"
#include "probes/steps/worker_messages.h"
#include "search/domain/knob_names.h"

namespace autotune::worker {

// The config of a trial. autotune has validated the values and their mix.
struct RequestedKnobs {
  int64_t batch_size = 1;
  int64_t accumulation = 1;
  int replicas = 1;
  int nodes = 1;
  int threads = 1;
  int interop_threads = 0;  // 0 leaves libtorch's default.
  std::string strategy = "replicated";
  std::string parameter_device = "cpu";
  std::string backend = "gloo";
  int64_t bucket_mb = 25;
  std::string precision = "fp32";
  std::string layout = "contiguous";
  std::string fused;      // If it is empty, weights that are on a GPU get the fused kernel.
  std::string allocator;  // It took effect through the environment.
  int64_t workers = 0;
  int64_t prefetch = 2;
};

// --describe lists these, and so autotune learns which knobs the worker takes.
template <typename Visitor>
void Fields(Visitor& v, RequestedKnobs& knobs) {
  v.Always(knob::kBatchSize, knobs.batch_size);
  v.Always(knob::kAccumulation, knobs.accumulation);
  v.Always(knob::kReplicas, knobs.replicas);
  v.Always(knob::kNodes, knobs.nodes);
  v.Always(knob::kThreads, knobs.threads);
  v.Always(knob::kInteropThreads, knobs.interop_threads);
  v.Always(knob::kStrategy, knobs.strategy);
  v.Always(knob::kParameterDevice, knobs.parameter_device);
  v.Always(knob::kBackend, knobs.backend);
  v.Always(knob::kBucketMb, knobs.bucket_mb);
  v.Always(knob::kPrecision, knobs.precision);
  v.Always(knob::kLayout, knobs.layout);
  v.Always(knob::kFused, knobs.fused);
  v.Always(knob::kAllocator, knobs.allocator);
  v.Always(knob::kWorkers, knobs.workers);
  v.Always(knob::kPrefetch, knobs.prefetch);
}

// What one rank is asked to train.
struct Request : RankSetup, RequestedKnobs {
  double learning_rate = 1e-4;  // Low, so that one repeated batch is not learnt into denormals.
};

// Reads a flat JSON object. A missing field keeps its default.
Request ParseRequest(const std::string& text);

// The request with these knobs changed.
Request WithKnobs(Request request, const nlohmann::json& config);

std::vector<std::string> KnobNames();

}  // namespace autotune::worker
