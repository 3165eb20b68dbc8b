#include <fmt/format.h>

#include <cstdint>
#include <optional>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
Check CheckCollectives(const Preflight& preflight) {
  constexpr double kUneven = 1.3;
  constexpr double kCrippled = 2;
  Check check = Skipped(preflight.no_all_reduce);
  const std::optional<Measurement>& run = preflight.all_reduce;
  if (run && !run->ok()) {
    return {Grade::kFail,
            "Look at that rank's device and link, or ask for another host. In a test all-reduce " +
                run->message};
  }
  if (run) {
    const int64_t ranks = Count(run->config, knob::kReplicas);
    check = {Grade::kPass,
             fmt::format("{} summed {} correctly over {} in {}.", Plural(ranks, "rank"),
                         FormatBytes(run->samples_per_second * run->step_seconds /
                                     static_cast<double>(ranks)),
                         Text(run->config, knob::kBackend), FormatSeconds(run->step_seconds))};
  }
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return check;
  // Some jobs give one rank more to do, so it is the change since the tune that fails one.
  const double ratio = soak->result.observed.slowest_rank_ratio.value_or(1);
  const double change =
      ratio / (preflight.tuned ? preflight.tuned->observed.slowest_rank_ratio.value_or(1) : 1);
  if (change < kUneven) return check;
  return check.Add(
      change < kCrippled ? Grade::kWarn : Grade::kFail,
      fmt::format("Rank {}{} computes {:.1f} times as long as the others, which wait "
                  "for it. Look at its device and CPUs, or ask for another host.",
                  soak->result.observed.slowest_rank.value_or(0),
                  preflight.cluster ? " on " + soak->result.observed.slowest_host : "", ratio));
}

}  // namespace autotune
