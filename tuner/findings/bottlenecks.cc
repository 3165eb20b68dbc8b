#include <fmt/format.h>

#include <algorithm>

#include "search/space_builder.h"
#include "search/text.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

void FindPoorSplit(const Evidence& evidence, Findings& findings) {
  constexpr int64_t kWideGap = 4;
  constexpr int64_t kHandyUnit = 8;
  const std::optional<int64_t> total = evidence.job.batch_limits.global_batch;
  if (!total || evidence.job.is_replay()) return;
  const std::vector<int64_t> divisors = Divisors(*total);
  const auto gap = std::ranges::adjacent_find(
      divisors, [](int64_t lower, int64_t upper) { return upper > kWideGap * lower; });
  if (gap == divisors.end()) return;
  findings.push_back(
      {"poor_split",
       fmt::format(
           "A global batch of {} has no good split: no batch size between {} and {} divides "
           "it. The nearest totals that split well are {}.",
           *total, *gap, *(gap + 1), NearestTotals(*total, kHandyUnit))});
}

void FindPlateau(const Evidence& evidence, Findings& findings) {
  const Measurement* best = evidence.best();
  if (best == nullptr || evidence.job.batch_limits.global_batch) return;
  const int64_t batch = Count(best->config, "batch_size");
  const Measurement* own = nullptr;
  const Measurement* larger = nullptr;
  for (const Measurement& probe : evidence.probes) {
    Config others = Difference(probe.config, best->config);
    if (others.empty()) own = &probe;
    others.erase("batch_size");
    if (probe.ok() && others.empty() && Count(probe.config, "batch_size") >= 2 * batch &&
        (larger == nullptr || probe.samples_per_second > larger->samples_per_second)) {
      larger = &probe;
    }
  }
  if (own == nullptr || larger == nullptr ||
      larger->samples_per_second > (1 + kTie) * own->samples_per_second) {
    return;
  }
  findings.push_back(
      {"plateau",
       fmt::format("Nothing is gained past batch_size={}: {} gave {} samples/s against "
                   "{}. The device is already full, so a larger batch only costs memory.",
                   batch, Count(larger->config, "batch_size"),
                   FormatNumber(larger->samples_per_second),
                   FormatNumber(own->samples_per_second))});
}

void FindOversubscribed(const Evidence& evidence, Findings& findings) {
  const std::optional<Resources>& resources = evidence.job.resources;
  if (!resources) return;
  for (const Measurement& probe : evidence.probes) {
    if (!Oversubscribes(probe.config, *resources)) continue;
    findings.push_back({"oversubscribed",
                        fmt::format("{} keeps {} threads busy on {}, so they wait for each other. "
                                    "Use fewer replicas or threads.",
                                    ToString(probe.config), CpusUsed(probe.config, *resources),
                                    Plural(resources->cpus, "CPU"))});
    return;
  }
}

}  // namespace

void FindBottlenecks(const Evidence& evidence, Findings& findings) {
  FindPoorSplit(evidence, findings);
  FindPlateau(evidence, findings);
  FindOversubscribed(evidence, findings);
}

}  // namespace autotune
