#include "tuner/job/choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "probes/workloads/table/table.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

// Says what became of values that the user listed and that no config has.
void WarnOfLeftOut(const ChoicesByKnob& given, const BuiltSpace& built, Job& job) {
  Config missing;
  for (const Dimension& dimension : built.space.dimensions()) {
    const auto listed = given.find(dimension.name);
    if (listed == given.end() || listed->second.is_range) continue;
    for (const Value& value : listed->second.values) {
      if (std::ranges::count(dimension.levels, value) > 0) continue;
      const std::string earlier = Text(missing, dimension.name);
      missing[dimension.name] = (earlier.empty() ? "" : earlier + ",") + ToString(value);
    }
  }
  if (missing.empty()) return;
  std::string reasons;
  for (const std::string& reason : built.left_out) reasons += "; " + reason;
  job.warnings.push_back(
      {"left_out", fmt::format("No config has {}. Mixes are left out where they miss the global "
                               "batch or a knob has no effect{}.",
                               ToString(missing), reasons)});
}

std::vector<std::string> NamesOf(const ChoicesByKnob& choices) {
  std::vector<std::string> names;
  for (const auto& [name, values] : choices) names.push_back(name);
  return names;
}

// The knobs of each row of --at, joined by those of the flags.
std::vector<ChoicesByKnob> ListedMixes(const Options& options, const ChoicesByKnob& given,
                                       const std::vector<std::string>& known) {
  const auto path = options.Text("at");
  if (!path) return {given};
  std::vector<ChoicesByKnob> mixes;
  for (const Config& row : ReadConfigs(*path)) {
    Options cells;
    for (const auto& [knob, value] : row) cells.Add("set", {knob + "=" + ToString(value), *path});
    mixes.push_back(given);
    mixes.back().merge(cells.Knobs(known));
  }
  return mixes;
}

}  // namespace

void SetSpace(const SpaceRequest& request, const ChoicesByKnob& given, Job& job) {
  BuiltSpace built = BuildSpace(request);
  WarnOfLeftOut(given, built, job);
  job.space = std::move(built.space);
}

void SetListedSpace(const Options& options, const ChoicesByKnob& given,
                    const std::vector<std::string>& known,
                    const std::function<SpaceRequest(const ChoicesByKnob&)>& request_for,
                    const BaselineDefaults& defaults, Job& job) {
  for (const ChoicesByKnob& listed : ListedMixes(options, given, known)) {
    SpaceRequest request = request_for(listed);
    request.in_between = false;
    request.oversubscribe = true;
    const BuiltSpace built = BuildSpace(request);
    WarnOfLeftOut(listed, built, job);
    for (const Config& config : FillWithDefaults(built.space, NamesOf(listed), defaults)) {
      job.space.Add(config);
    }
  }
}

bool IsAllowed(const Config& config, const ChoicesByKnob& given) {
  return std::ranges::all_of(given, [&](const auto& knob) {
    return !config.contains(knob.first) || knob.second.Allows(config.at(knob.first));
  });
}

}  // namespace autotune
