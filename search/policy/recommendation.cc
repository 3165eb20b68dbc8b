#include "search/policy/recommendation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>

#include "search/domain/knobs.h"

namespace autotune {
namespace {

constexpr std::array<std::string_view, 5> kStoppedNames{"converged", "budget", "max_probes",
                                                        "exhausted", "interrupted"};

// The knobs that divide the batch and the CPUs can seldom change alone.
std::string GroupOf(const std::string& knob, const Config& changes) {
  if (knob == knob::kBatchSize || knob == knob::kAccumulation) {
    return changes.contains(knob::kReplicas) ? knob::kReplicas : knob::kBatchSize;
  }
  const Knob* built_in = FindKnob(knob);
  const bool follows_replicas = knob == knob::kThreads || knob == knob::kNodes ||
                                (built_in != nullptr && built_in->needs_peers);
  return follows_replicas && changes.contains(knob::kReplicas) ? knob::kReplicas.str() : knob;
}

}  // namespace

std::string_view ToString(Stopped stopped) { return kStoppedNames[static_cast<size_t>(stopped)]; }

std::optional<Stopped> ParseStopped(std::string_view text) {
  const auto* const found = std::ranges::find(kStoppedNames, text);
  if (found == kStoppedNames.end()) return std::nullopt;
  return static_cast<Stopped>(found - kStoppedNames.begin());
}

std::vector<Measurement> Recommendation::Figures() const {
  std::vector<Measurement> figures = probes;
  for (Measurement& figure : figures) {
    std::vector<Measurement> runs = confirmation_runs;
    std::erase_if(runs,
                  [&](const Measurement& run) { return !run.ok() || run.config != figure.config; });
    if (runs.size() > 1) figure = Pool(runs);
    for (const auto& judged : {best, baseline}) {
      if (judged && judged->ok() && judged->config == figure.config) figure = *judged;
    }
  }
  return figures;
}

std::vector<Effect> ExplainGain(const Config& baseline, const Config& best,
                                const Surrogates& surrogates) {
  const Config changes = Difference(best, baseline);
  std::map<std::string, Config> groups;
  for (const auto& [knob, value] : changes) groups[GroupOf(knob, changes)][knob] = value;

  // The mean of making a change first and of making it last, as changes overlap in what they cure.
  const auto rate_with = [&](Config config, const Config& knobs, const Config& values) {
    for (const auto& [knob, value] : knobs) config[knob] = values.at(knob);
    return surrogates.Of(config).log_rate;
  };
  std::vector<Effect> effects;
  for (const auto& [name, change] : groups) {
    const double first = rate_with(baseline, change, best) - surrogates.Of(baseline).log_rate;
    const double last = surrogates.Of(best).log_rate - rate_with(best, change, baseline);
    effects.push_back({change, std::exp((first + last) / 2)});
  }
  std::ranges::stable_sort(effects, std::greater(), &Effect::ratio);
  return effects;
}

}  // namespace autotune
