#include "tuner/planning/plan_space.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/given.h"
#include "base/input_error.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/searched_values.h"
#include "search/space/baseline.h"
#include "search/space/space_builder.h"

namespace autotune {
namespace {

void FitToSubject(const std::string& knob, const std::string& origin, const PlanSubject& subject,
                  std::span<Value> values) {
  const Knob* row = FindKnob(knob);
  for (Value& value : values) {
    value = WithOrigin(Given<std::string>{ToString(value), origin}, [&](const std::string& text) {
      return row != nullptr ? ParseInDomain(*row, text) : value;
    });
    if (ToString(value) == Text(subject.given, knob)) continue;
    if (!subject.possible.contains(knob)) {
      throw InputError(fmt::format(
          subject.traits.is_users_program
              ? fmt::runtime("{0}: no flag or switch of the command was found to set {1}")
              : fmt::runtime("{0}: this model has no knob {1}"),
          origin, knob));
    }
    const Choices& possible = subject.possible.at(knob);
    if (possible.values.empty() || possible.Allows(value)) continue;
    std::vector<std::string> names;
    names.reserve(possible.values.size());
    for (const Value& each : possible.values) names.push_back(ToString(each));
    throw InputError(fmt::format("{}: for this workload {} can only be {}", origin, knob,
                                 fmt::join(names, " or ")));
  }
}

Choices SearchedInPlan(const std::string& knob, const PlanSubject& subject, const GpuType& gpu,
                       const SpaceRequest& request) {
  const Knob& row = *FindKnob(knob);
  if (knob == knob::kBatchSize || knob == knob::kAccumulation)
    return row.searched({row, request.machine, request.traits, request.limits, request.today, {}});
  Choices choices = subject.possible.at(knob);
  const std::vector<Value> native = PrecisionsOf(gpu);
  std::erase_if(choices.values, [&](const Value& value) {
    if (value == subject.given.at(knob)) return false;
    if (knob == knob::kPrecision) return std::ranges::count(native, value) == 0;
    return knob == knob::kFused ? value == Value("off") : value == Value("parameter_server");
  });
  return choices;
}

}  // namespace

void RequirePlannedKnobs(const KnobOptions& knobs) {
  const std::vector<std::string> planned{knob::kBatchSize, knob::kAccumulation, knob::kReplicas,
                                         knob::kStrategy,  knob::kPrecision,    knob::kLayout,
                                         knob::kRecompute, knob::kFused,        knob::kZeroStage};
  for (const auto& [knob, origin] : knobs.origins) {
    if (std::ranges::count(planned, knob) > 0) continue;
    throw InputError(fmt::format("{}: {} has no part in an estimate. A plan has the knobs {}",
                                 origin, knob, fmt::join(planned, ", ")));
  }
}

std::vector<Value> PrecisionsOf(const GpuType& gpu) {
  std::vector<Value> precisions{"fp32"};
  if (gpu.tf32_tflops > 0) precisions.emplace_back("tf32");
  if (gpu.bf16_tflops > 0 || gpu.fp16_tflops > 0)
    precisions.emplace_back(gpu.bf16_tflops > 0 ? "bf16" : "fp16");
  return precisions;
}

PlanSpace PosePlan(const PlanSubject& subject, KnobOptions knobs, const GpuType& gpu,
                   int64_t gpus) {
  for (auto& [knob, choices] : knobs.listed)
    FitToSubject(knob, knobs.origins.at(knob), subject, choices.values);
  for (auto& [knob, value] : knobs.baseline)
    FitToSubject(knob, knobs.origins.at(knob), subject, {&value, 1});
  knobs.listed.try_emplace(knob::kReplicas, {{gpus}});

  Config given = With(subject.given, {{knob::kReplicas, gpus}});
  for (const auto& [knob, choices] : knobs.listed) {
    if (!given.contains(knob) || !choices.Allows(given.at(knob))) given[knob] = choices.values[0];
  }
  given = With(given, knobs.baseline);

  SpaceRequest request{.choices = knobs.listed,
                       .machine = {.gpus = gpus},
                       .limits = knobs.limits,
                       .traits = subject.traits,
                       .in_between = false,
                       .oversubscribe = true};
  if (subject.traits.is_users_program) request.today = given;
  if (subject.keeps_global_batch && !request.limits.Most())
    request.limits.global_batch = GlobalBatch(given);
  for (const auto& [knob, value] : given) {
    if (request.choices.contains(knob)) continue;
    const bool is_fixed = knob == knob::kAccumulation && !request.limits.global_batch;
    request.choices[knob] = subject.searched.contains(knob) && !is_fixed
                                ? SearchedInPlan(knob, subject, gpu, request)
                                : Choices{{value}};
  }

  // Where the user limits a model's global batch, its usual batch size gives way.
  const BaselineDefaults defaults{.batch_size = Count(given, knob::kBatchSize), .replicas = gpus};
  for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation}) {
    if (!subject.traits.is_users_program && knobs.limits.Most() && !knobs.baseline.contains(knob))
      given.erase(knob);
  }
  const Baseline baseline = MakeBaseline(request, given, defaults);
  const Config& config = baseline.candidates.back();
  const auto allows = [&](const auto& listed) {
    return listed.second.Allows(config.at(listed.first));
  };
  return {BuildSpace(request).space, config,
          baseline.may_win && std::ranges::all_of(knobs.listed, allows)};
}

}  // namespace autotune
