#include "search/space/problem.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/input_error.h"
#include "search/domain/choices.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/value.h"
#include "search/space/open_knobs.h"
#include "search/space/space_builder.h"

namespace autotune {
namespace {

// Says what became of values that the user listed and that no config has.
void WarnOfLeftOut(const ChoicesByKnob& given, const BuiltSpace& built, Problem& problem) {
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
  problem.warnings.push_back(
      {"left_out", fmt::format("No config has {}. Mixes are left out where they miss the global "
                               "batch or a knob has no effect{}.",
                               ToString(missing), reasons)});
}

// Whether the config keeps to the knobs' flags.
bool IsAllowed(const Config& config, const ChoicesByKnob& given) {
  return std::ranges::all_of(given, [&](const auto& knob) {
    return !config.contains(knob.first) || knob.second.Allows(config.at(knob.first));
  });
}

std::vector<std::string> NamesOf(const ChoicesByKnob& choices) {
  std::vector<std::string> names;
  for (const auto& [name, values] : choices) names.push_back(name);
  return names;
}

ChoicesByKnob Pinned(const Config& config, ChoicesByKnob others = {}) {
  for (const auto& [knob, value] : config) others[knob] = {{value}};
  return others;
}

SpaceRequest RequestFor(const ChoicesByKnob& choices, const Survey& survey,
                        const BatchLimits& limits) {
  return {.choices = choices,
          .machine = *survey.machine,
          .limits = limits,
          .traits = survey.traits,
          .today = survey.today ? survey.today->config : Config()};
}

// Configs that the user names are run even if they need more CPUs than there are.
BuiltSpace BuildNamedSpace(SpaceRequest request) {
  request.in_between = false;
  request.oversubscribe = true;
  return BuildSpace(request);
}

void SetSpace(const SpaceRequest& request, const ChoicesByKnob& listed, Problem& problem) {
  BuiltSpace built = BuildSpace(request);
  WarnOfLeftOut(listed, built, problem);
  problem.space = std::move(built.space);
}

void PoseAmongRows(const Survey& survey, const KnobOptions& knobs, Problem& problem) {
  const auto is_allowed = [&](const Config& config) {
    return knobs.limits.Allow(GlobalBatch(config)) && IsAllowed(config, knobs.listed) &&
           (!survey.most_devices || DevicesUsed(config) <= *survey.most_devices);
  };
  const auto& [rows, table] = *survey.rows;
  for (size_t index = 0; index < rows.size(); ++index) {
    if (const Config row = rows.At(index); is_allowed(row)) problem.space.Add(row);
  }
  if (problem.space.size() == 0) {
    throw InputError("no row of " + table + " keeps to the given knobs and batch limits");
  }
  if (knobs.baseline.empty()) return;
  problem.baseline = BaselineAmong(rows, knobs.baseline);
  problem.baseline->may_win = is_allowed(problem.baseline->candidates.back());
}

// Each mix of the listed values, for each row of --at, with the other knobs as they usually are.
void PoseListed(const Survey& survey, const KnobOptions& knobs, Problem& problem) {
  for (ChoicesByKnob row : knobs.rows.empty() ? std::vector<ChoicesByKnob>(1) : knobs.rows) {
    ChoicesByKnob listed = knobs.listed;
    listed.merge(row);
    const ChoicesByKnob choices = survey.today ? WithTodaysValues(listed, survey, knobs.limits)
                                               : WithSearchedValues(listed, survey, knobs.limits);
    const BuiltSpace built = BuildNamedSpace(RequestFor(choices, survey, knobs.limits));
    WarnOfLeftOut(listed, built, problem);
    for (const Config& config : FillWithDefaults(built.space, NamesOf(listed), survey.defaults)) {
      problem.space.Add(config);
    }
  }
}

// A knob that the file lacks, such as `workers` once there are real data, is as it usually is.
void PoseTuned(const Survey& survey, const KnobOptions& knobs, Problem& problem) {
  if (survey.today) {
    problem.space.Add(*knobs.tuned);  // It may have factors of the global batch that are no knobs.
  } else {
    PoseListed(survey, {.listed = Pinned(*knobs.tuned), .limits = knobs.limits}, problem);
  }
}

void PoseSearchFromToday(const Survey& survey, const KnobOptions& knobs, Problem& problem) {
  const Today& today = *survey.today;
  problem.observed_limits = knobs.limits;
  // With a free global batch, more accumulation would always look faster.
  if (survey.Takes(knob::kAccumulation) && !knobs.limits.Most()) {
    problem.batch_limits.global_batch = GlobalBatch(today.config);
    problem.observed_limits.global_batch = today.global_batch.value_or(GlobalBatch(today.config));
    problem.limits_each_replica = !today.is_seen && !survey.Takes(knob::kReplicas) &&
                                  Count(today.config, knob::kReplicas) == 1;
  }
  const BatchLimits& limits = problem.batch_limits;
  const ChoicesByKnob choices = WithSearchedValues(knobs.listed, survey, limits);
  try {
    SetSpace(RequestFor(choices, survey, limits), knobs.listed, problem);
  } catch (const InputError&) {
    // The factors of the global batch that are no knobs show only once the workload has run.
    if (today.is_seen) throw;
    SetSpace(RequestFor(choices, survey, {}), knobs.listed, problem);
  }
  problem.baseline = Baseline{
      .candidates = {today.config},
      .given = true,
      .may_win = limits.Allow(GlobalBatch(today.config)) && IsAllowed(today.config, knobs.listed),
      .assumed = today.assumed};
  problem.implied = today.found;
}

void PoseSearchFromDefaults(const Survey& survey, const KnobOptions& knobs, Problem& problem) {
  const auto request_for = [&](const ChoicesByKnob& listed) {
    return RequestFor(WithSearchedValues(listed, survey, knobs.limits), survey, knobs.limits);
  };
  SpaceRequest request = request_for(knobs.listed);
  request.choices.merge(
      Pinned(knobs.baseline));  // A knob that only the baseline names keeps its value.
  SetSpace(request, knobs.listed, problem);

  // What is assumed for the baseline's open knobs must suit those that it names.
  problem.baseline = MakeBaseline(request_for(Pinned(knobs.baseline, knobs.listed)), knobs.baseline,
                                  survey.defaults);
  problem.baseline->may_win &= IsAllowed(problem.baseline->candidates.back(), knobs.listed);

  for (const Dimension& dimension : problem.space.dimensions()) {
    const Knob& knob = *FindKnob(dimension.name);
    const std::optional<Value>& usual = knob.DefaultOn(survey.machine->gpus > 0);
    if (!knob.is_reserved && usual) problem.implied[knob.name] = *usual;
  }
}

}  // namespace

Problem PoseProblem(const Survey& survey, const KnobOptions& options) {
  const KnobOptions knobs =
      FitToSurvey(survey.rows ? WithUsualNames(options, survey.known) : options, survey);
  Problem problem{.batch_limits = knobs.limits};
  if (knobs.tuned) {
    PoseTuned(survey, knobs, problem);
  } else if (survey.rows) {
    PoseAmongRows(survey, knobs, problem);
  } else if (!knobs.searches) {
    PoseListed(survey, knobs, problem);
  } else if (survey.today) {
    PoseSearchFromToday(survey, knobs, problem);
  } else {
    PoseSearchFromDefaults(survey, knobs, problem);
  }
  return problem;
}

}  // namespace autotune
