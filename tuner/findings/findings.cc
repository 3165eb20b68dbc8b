#include "tuner/findings/findings.h"

#include <algorithm>
#include <optional>

namespace autotune {

const Measurement* Evidence::best() const {
  return recommendation != nullptr && recommendation->best ? &*recommendation->best : nullptr;
}

const Measurement* Evidence::baseline() const {
  if (recommendation == nullptr) return nullptr;
  const std::optional<Measurement>& result = recommendation->baseline;
  return result && result->ok() ? &*result : nullptr;
}

const Measurement* Evidence::subject() const {
  if (recommendation != nullptr) return best();
  const auto fastest = std::ranges::max_element(probes, {}, &Measurement::samples_per_second);
  return fastest != probes.end() && fastest->ok() ? &*fastest : nullptr;
}

const Measurement* Evidence::FastestAcrossNodes() const {
  const Measurement* fastest = nullptr;
  for (const Measurement& probe : probes) {
    if (Count(probe.observed.knobs, knob::kNodes) == 1 || probe.observed.slowest_host.empty())
      continue;
    if (fastest == nullptr || probe.samples_per_second > fastest->samples_per_second)
      fastest = &probe;
  }
  return fastest;
}

std::vector<Measurement> Evidence::Eligible() const {
  std::vector<Measurement> eligible = probes;
  const auto limit = job.memory_limit();
  std::erase_if(eligible, [&](const Measurement& probe) {
    return !probe.ok() || !job.batch_limits.Allow(GlobalBatch(probe.config)) ||
           (limit && probe.memory_bytes > *limit * (1 - headroom));
  });
  return eligible;
}

Findings DiagnoseSpeed(const Evidence& evidence) {
  Findings findings;
  for (const auto find : {FindSlowPhases, FindByComparison, FindScaling, FindBottlenecks})
    find(evidence, findings);
  return findings;
}

Findings Diagnose(const Evidence& evidence) {
  Findings findings = evidence.job.warnings;
  for (const auto find :
       {FindFailures, FindDoubts, FindChangesToLearning, FindCommandSurprises, FindOnCluster}) {
    find(evidence, findings);
  }
  std::ranges::copy(DiagnoseSpeed(evidence), std::back_inserter(findings));
  return findings;
}

}  // namespace autotune
