#include "search/analysis/sameness.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "search/domain/knob_names.h"

namespace autotune {
namespace {

// A single activation that rounds to the other side of a ReLU moves a small model's gradient so
// far.
constexpr double kLeastTolerance = 0.005;
// Two draws of rounding noise may differ in size by this factor.
constexpr double kTimesOwnDifference = 4;
// Where today's run differs from itself by more, next to any gradient would pass.
constexpr double kMostOwnDifference = 0.2;

double RelativeDifference(const std::vector<double>& reference, const std::vector<double>& other) {
  if (reference.size() != other.size()) return INFINITY;
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < reference.size(); ++i) {
    difference += std::pow(reference[i] - other[i], 2);
    size += std::pow(reference[i], 2);
  }
  return difference == 0 ? 0 : std::sqrt(difference / size);
}

bool HasRepeats(const std::vector<int64_t>& draws) {
  return std::set(draws.begin(), draws.end()).size() < draws.size();
}

bool HasOneEpoch(const Observed& seen) {
  const bool ended_with_the_cut = seen.epoch_cut_after && seen.rehearsal == "done";
  return !seen.epochs_seen &&
         (ended_with_the_cut || (seen.run_steps && seen.run_steps <= seen.epoch_steps));
}

std::string DifferenceInSamples(const Measurement& today, const Measurement& rival) {
  std::map<std::tuple<int64_t, int64_t, int64_t>, int64_t> marks;
  for (const auto& [dataset, epoch, index, mark] : today.observed.audit.samples)
    marks[{dataset, epoch, index}] = mark;
  bool has_compared_later = false;
  for (const auto& [dataset, epoch, index, mark] : rival.observed.audit.samples) {
    const auto todays = marks.find({dataset, epoch, index});
    if (todays == marks.end()) continue;
    if (todays->second != mark) {
      return fmt::format(
          "the samples of the {} epoch come out differently, as when a data set has a random "
          "generator of its own or is told the epoch",
          epoch == 0 ? "first" : "second");
    }
    has_compared_later |= epoch > 0;
  }
  const Config changes = Difference(rival.config, today.config);
  const bool moves_loading =
      changes.contains(knob::kWorkers) || changes.contains(knob::kPersistentWorkers);
  const bool has_seen_later = has_compared_later && rival.observed.epochs_seen.has_value();
  if (moves_loading && !has_seen_later && !HasOneEpoch(today.observed))
    return "a second epoch could not be rehearsed, so its samples could not be compared";
  return "";
}

}  // namespace

std::string DifferenceInData(const Measurement& today, const Measurement& rival) {
  constexpr double kSameLength = 0.05;  // An epoch's last batch may count or not.
  const Audit& todays = today.observed.audit;
  const Audit& rivals = rival.observed.audit;
  if (std::string difference = DifferenceInSamples(today, rival); !difference.empty())
    return difference;
  if (HasRepeats(rivals.draws) && !HasRepeats(todays.draws))
    return "workers or epochs repeat each other's random augmentations; see worker_init_fn";
  if (const auto from = today.observed.run_steps, to = rival.observed.run_steps;
      from && to &&
      static_cast<double>(std::abs(*to - *from)) > kSameLength * static_cast<double>(*from)) {
    return fmt::format("the run has {} steps instead of {}", *to, *from);
  }
  const auto is_new = [&](int64_t keys) { return std::ranges::count(todays.saved, keys) == 0; };
  if (!todays.saved.empty() && std::ranges::any_of(rivals.saved, is_new))
    return "its checkpoints have other keys";
  return "";
}

std::string DifferenceInUpdates(const Audit& today, const Audit& rival, const Audit* nudged) {
  size_t count = std::min(today.updates.size(), rival.updates.size());
  if (nudged != nullptr) count = std::min(count, nudged->updates.size());
  if (count == 0) return "no update by an optimizer was seen, so none could be compared";
  for (size_t i = 0; i < count; ++i) {
    // Keras shows no gradient, and the change of several steps at once.
    const bool has_gradient = !today.updates[i].gradient.empty();
    for (const auto part : {&AuditedUpdate::gradient, &AuditedUpdate::change}) {
      const bool is_gradient = part == &AuditedUpdate::gradient;
      const std::vector<double>& todays = today.updates[i].*part;
      const double own =
          nudged != nullptr ? RelativeDifference(todays, nudged->updates[i].*part) : 0;
      if (own > kMostOwnDifference) {
        if (i > 0 || (!is_gradient && has_gradient)) return "";  // Rounding errors have grown.
        return fmt::format(
            "two runs of today's config differ by {:.0f}% in the first {}, so none could be "
            "compared",
            100 * own, has_gradient ? "gradient" : "change of the weights");
      }
      const double difference = RelativeDifference(todays, rival.updates[i].*part);
      if (difference <= kLeastTolerance + kTimesOwnDifference * own) continue;
      const std::string subject =
          has_gradient ? fmt::format("{} of step {}", is_gradient ? "gradient" : "update", i + 1)
                       : "change of the weights in the first steps";
      return fmt::format("the {} differs by {:.1f}%, where rounding explains {:.1f}%", subject,
                         100 * difference, 100 * own);
    }
  }
  return "";
}

}  // namespace autotune
