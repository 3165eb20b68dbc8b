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
  return Fastest(probes);
}

const Measurement* Evidence::FastestAcrossNodes() const {
  const Measurement* fastest = nullptr;
  for (const Measurement& probe : probes) {
    if (Count(probe.observed.knobs, knob::kNodes) == 1 || probe.observed.slowest_host.empty())
      continue;
    if (fastest == nullptr || WorkRate(probe) > WorkRate(*fastest)) fastest = &probe;
  }
  return fastest;
}

std::vector<Measurement> Evidence::Eligible() const {
  std::vector<Measurement> eligible = probes;
  std::erase_if(eligible, [&](const Measurement& probe) { return !job.objective().MayWin(probe); });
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
