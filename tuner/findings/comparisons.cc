#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/workloads/common/workload.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

// Two single runs differ by this much for no reason.
constexpr double kBeyondNoise = 1.25;

void FindSyntheticGap(const Measurement& real, const Measurement& synthetic, Findings& findings) {
  const double ratio = synthetic.samples_per_second / real.samples_per_second;
  if (ratio < kBeyondNoise || std::ranges::count(findings, "input_bound", &Finding::kind) > 0)
    return;
  findings.push_back(
      {"input_bound",
       fmt::format("{:.0f}% of the step goes to input: on synthetic data, {} samples/s become {}. "
                   "Load in parallel and ahead, from faster storage, or decode and augment less.",
                   100 * (1 - 1 / ratio), FormatNumber(real.samples_per_second),
                   FormatNumber(synthetic.samples_per_second))});
}

std::string WhereItDiffers(const Measurement& own, const Measurement& other) {
  static const std::map<std::string_view, const char*> kCauses{
      {"input", "The built-in model does not wait for data, so look at loading first."},
      {"compute",
       "Yours does more arithmetic, or spends time between its operators, as in logging."},
      {"sync", "Yours exchanges more gradients, or overlaps less of that with the backward pass."},
      {"update", "Yours has a dearer optimizer; a fused one may help."}};
  const auto per_sample = [](const Measurement& run, const MeasurementField& phase) {
    return (run.*phase.member).value_or(0) / run.step_seconds / run.samples_per_second;
  };
  if (!own.compute_seconds)
    return "The command reports no phases, so the difference cannot be placed.";
  const double sign = own.samples_per_second < other.samples_per_second ? 1 : -1;
  const MeasurementField& phase =
      *std::ranges::max_element(kPhaseFields, {}, [&](const auto& field) {
        return sign * (per_sample(own, field) - per_sample(other, field));
      });
  const std::string name = phase.stem();
  return fmt::format("Most of the difference is in {}: {} a sample against {}.{}", name,
                     FormatSeconds(per_sample(own, phase)), FormatSeconds(per_sample(other, phase)),
                     sign > 0 ? std::string(" ") + kCauses.at(name) : "");
}

}  // namespace

void FindByComparison(const Evidence& evidence, Findings& findings) {
  const Measurement* own = evidence.subject();
  for (const auto& [kind, label, other] : evidence.comparisons) {
    if (!other.ok()) continue;
    if (kind == Companion::kSyntheticData) FindSyntheticGap(*own, other, findings);
    if (kind != Companion::kBuiltInModel) continue;
    const double ratio = other.samples_per_second / own->samples_per_second;
    const bool alike = std::abs(std::log(ratio)) < std::log(kBeyondNoise);
    findings.push_back(
        {"compared_model",
         fmt::format("The same config {} runs at {:.2f}x the speed of your command. {}", label,
                     ratio,
                     alike ? "That is within what two single runs can differ by."
                           : WhereItDiffers(*own, other))});
  }
}

}  // namespace autotune
