#include "tuner/findings/evidence.h"

#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/objective.h"

namespace autotune {

const Measurement* Evidence::best() const {
  return recommendation && recommendation->best ? &*recommendation->best : nullptr;
}

const Measurement* Evidence::baseline() const {
  if (!recommendation) return nullptr;
  const std::optional<Measurement>& result = recommendation->baseline;
  return result && result->ok() ? &*result : nullptr;
}

const Measurement* Evidence::subject() const {
  if (recommendation) return best();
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
  std::erase_if(eligible, [&](const Measurement& probe) { return !job.objective.MayWin(probe); });
  return eligible;
}

}  // namespace autotune
