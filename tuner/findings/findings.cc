#include "tuner/findings/findings.h"

namespace autotune {

const Measurement* Evidence::best() const {
  return recommendation != nullptr && recommendation->best ? &*recommendation->best : nullptr;
}

const Measurement* Evidence::baseline() const {
  if (recommendation == nullptr) return nullptr;
  const std::optional<Measurement>& result = recommendation->baseline;
  return result && result->ok() ? &*result : nullptr;
}

Findings Diagnose(const Evidence& evidence) {
  Findings findings = evidence.job.warnings;
  for (const auto find : {FindFailures, FindDoubts, FindChangesToLearning, FindBottlenecks}) {
    find(evidence, findings);
  }
  return findings;
}

}  // namespace autotune
