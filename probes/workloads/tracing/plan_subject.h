#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probes/workloads/common/workload.h"
#include "probes/workloads/job.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/workload_traits.h"
#include "search/estimate/traces.h"

namespace autotune {

// It is called before each trace, with a few words on what is traced.
using OnTrace = std::function<void(const std::string&)>;

// What a plan is made for: a built-in model, a user's command, or a Transformers config.
struct PlanSubject {
  Description description;
  WorkloadTraits traits;
  std::shared_ptr<Job> job;  // The traces of a model or a command run on it.
  std::shared_ptr<Traces> traces;

  Config given;  // What it trains with when the user names no knob.
  // The knobs that it can be given, each with its values. A count has none listed.
  ChoicesByKnob possible;
  std::set<std::string> searched;   // Those that may change without being named.
  bool keeps_global_batch = false;  // Unless the user limits it in another way.

  std::optional<int64_t> run_samples;  // The length of its run, if it tells.
  // The config as a tuned file must have it; nothing if the workload cannot be started with it.
  std::function<std::optional<Config>(const Config&)> for_file = [](const Config& config) {
    return config;
  };
  std::vector<Finding> findings;
};

}  // namespace autotune
