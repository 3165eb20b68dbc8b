#include "tuner/tuning/vetting.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/strings.h"
#include "probes/system/process/interrupt.h"
#include "probes/workloads/command/routing.h"
#include "search/analysis/sameness.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

Config ChangesWithEffect(const Job& job, const Config& config) {
  Config changes = RoutedChanges(job.description.routes, config);
  std::erase_if(changes, [&](const auto& change) { return !HasEffect(change.first, config); });
  return changes;
}

// Of a failure's many lines, the script's last error and the log.
std::string CauseOf(const Measurement& failed) {
  std::string cause;
  std::string log;
  for (const std::string& line : Split(failed.message, '\n')) {
    if (line.starts_with("log: ")) log = "; " + line;
    if (line.starts_with("| ") && line.find("Error") != std::string::npos) cause = line.substr(2);
    if (cause.empty()) cause = line;
  }
  return fmt::format("the run failed ({}{})", cause, log);
}

// The changes one at a time, but the split of the batch as one, and what is slow to try last.
std::vector<Config> StepsOf(const Config& changes) {
  std::vector<Config> steps;
  for (const std::string& knob : KnobsInOrder(changes)) {
    if (knob != knob::kAccumulation || !changes.contains(knob::kBatchSize)) steps.emplace_back();
    steps.back()[knob] = changes.at(knob);
  }
  std::ranges::stable_partition(steps,
                                [](const Config& step) { return !Compiles(step.begin()->first); });
  return steps;
}

// One audit stands for all values of a knob. But only several workers can repeat each other.
std::pair<std::string, Value> KindOfChange(const std::string& knob, const Value& value) {
  return {knob, knob == knob::kWorkers ? std::min(value, Value(2)) : Value()};
}

std::string HowItMissed(const std::string& knob, const Value& value, const Measurement& probe,
                        const Measurement& today) {
  const Observed& seen = probe.observed;
  if (seen.switch_error.starts_with(knob + ':'))
    return "it could not be set" + seen.switch_error.substr(knob.size());
  if (knob == knob::kBatching) {
    constexpr double kClearlyLess = 0.8;
    return probe.padding_share < kClearlyLess * today.padding_share.value_or(1)
               ? ""
               : "the padding stayed";
  }
  if (knob == knob::kPrecision && seen.parameter_bytes != today.observed.parameter_bytes)
    return "it changes the type of the weights, and so what is saved";
  const std::optional<Value> actual = seen.ValueOf(knob);
  const bool runs_out_of_data =
      SplitsBatch(knob) && seen.dataset_size.value_or(INT64_MAX) < 2 * GlobalBatch(probe.config);
  if (actual == value || runs_out_of_data) return "";
  return actual ? fmt::format("the run had {}={}", knob, ToString(*actual)) : "it had no effect";
}

}  // namespace

bool IsOfSplit(const Objection& objection) {
  return objection.is_from_audit && objection.changes.contains(knob::kBatchSize);
}

Finding FindingOfDropped(const Objection& objection, const std::string& knob, const Route& route,
                         const Routes& left) {
  const auto name = [](const Route& of) { return of.via == Route::kFlag ? of.flag : "the switch"; };
  if (IsOfSplit(objection)) {
    return {"gradient_changed",
            fmt::format("{} keeps the global batch, but is not the same training: {}. Your split "
                        "stays; --allow batch lets it change.",
                        ToString(objection.changes), objection.reason)};
  }
  const Config changes{{knob, objection.changes.at(knob)}};
  const std::string next = left.contains(knob) && left.at(knob).is_found()
                               ? fmt::format("The next way to set it is {}.", name(left.at(knob)))
                               : "It stays as you have it.";
  return {"switch_dropped", fmt::format("{} through {} was dropped: {}. {}", ToString(changes),
                                        name(route), objection.reason, next)};
}

std::optional<Objection> ReadBack(const Job& job, const Measurement& probe) {
  if (!probe.ok() || !job.first_run) return std::nullopt;
  const Config changes = ChangesWithEffect(job, probe.config);
  // The workers come before the knobs that have no effect without them.
  for (const std::string& knob : KnobsInOrder(changes)) {
    const Value& value = changes.at(knob);
    if (std::string miss = HowItMissed(knob, value, probe, *job.first_run); !miss.empty())
      return Objection{{{knob, value}}, miss};
  }
  return std::nullopt;
}

// It looks for the first step with which the test fails, by halving.
Objection Vetting::Blame(const Config& changes, std::string reason, const Test& test) {
  const std::vector<Config> steps = StepsOf(changes);
  size_t good = 0;
  size_t bad = steps.size();
  while (bad - good > 1 && !Interrupted()) {
    const size_t middle = (good + bad) / 2;
    Config first_steps;
    for (size_t i = 0; i < middle; ++i) first_steps = With(first_steps, steps[i]);
    if (std::string wrong = test(first_steps); wrong.empty()) {
      good = middle;
    } else {
      bad = middle;
      reason = std::move(wrong);
    }
  }
  return {steps[bad - 1], reason};
}

// A start with one value vouches for the knob's others. A live probe vouches for nothing, since the
// script may refuse at its start what the hook can set later.
bool Vetting::IsTrusted(const std::string& knob, const Value& value) const {
  if (const auto run = have_run_.find({knob, value}); run != have_run_.end()) return run->second;
  return std::ranges::any_of(
      have_run_, [&](const auto& run) { return run.first.first == knob && run.second; });
}

std::optional<Objection> Vetting::Examine(const Measurement& probe) {
  const Config changes = ChangesWithEffect(job_, probe.config);
  if (probe.ok()) {
    if (auto objection = ReadBack(job_, probe)) return objection;
    for (const auto& change : changes) have_run_[change] |= !probe.spared_seconds;
    return std::nullopt;
  }
  Config suspects = changes;
  std::erase_if(suspects,
                [&](const auto& change) { return IsTrusted(change.first, change.second); });
  for (const auto& [knob, value] : suspects) {
    if (probe.status == Status::kTimeout && Compiles(knob) && value == Value("on"))
      return Objection{{{knob, value}}, "compiling took too long for the budget"};
  }
  if (suspects.empty() || probe.status == Status::kTimeout || probe.status == Status::kOutOfMemory)
    return std::nullopt;

  const Config trusted = With(Today(), Difference(changes, suspects));
  const Test fails = [&](const Config& some) {
    const auto run = runner_.RunAside({With(trusted, some), Purpose::kExplore},
                                      ToString(some) + ", to find what failed");
    return run && !run->ok() ? CauseOf(*run) : "";
  };
  // A placeholder's value may be the cause, and that is the user's to hear of.
  const Config others = Difference(probe.config, With(Today(), changes));
  const bool has_others = std::ranges::any_of(others, [](const auto& other) {
    const Knob* row = FindKnob(other.first);
    return row == nullptr || !row->is_environment;
  });
  const std::string reason = has_others ? fails(suspects) : CauseOf(probe);
  return reason.empty() ? std::nullopt : std::optional(Blame(suspects, reason, fails));
}

Config Vetting::ChangesToAudit(const Config& config) const {
  const KnobOptions& knobs = job_.options.knobs;
  Config changes = ChangesWithEffect(job_, config);
  const bool is_split =
      GlobalBatch(config) == GlobalBatch(Today()) && changes.contains(knob::kBatchSize) &&
      changes.contains(knob::kAccumulation) && !knobs.listed.contains(knob::kBatchSize) &&
      !knobs.listed.contains(knob::kAccumulation) && !knobs.limits.Most();
  std::erase_if(changes, [&](const auto& change) {
    const Knob& row = *FindKnob(change.first);
    if (row.changes == Changes::kBatch) return !is_split || knobs.allowed.contains(row.changes);
    return row.changes != Changes::kNothing || row.is_environment ||
           knobs.listed.contains(row.name);
  });
  // Some of the loader's knobs mean nothing without the workers that the user has asked for.
  if (!HasEffect(knob::kPersistentWorkers, With(Today(), changes)) &&
      (changes.contains(knob::kPersistentWorkers) || changes.contains(knob::kPrefetch))) {
    changes[knob::kWorkers] = config.at(knob::kWorkers);
  }
  return changes;
}

// Workers that the user has asked for stay, but what was to be added to them cannot be cleared.
Objection Vetting::SparingAskedWorkers(Objection objection, const Config& audited) const {
  const auto route = job_.description.routes.find(knob::kWorkers);
  const bool is_asked_for = job_.options.knobs.listed.contains(knob::kWorkers) ||
                            route == job_.description.routes.end() || !route->second.is_found();
  if (!is_asked_for || objection.changes.erase(knob::kWorkers) == 0) return objection;
  for (const KnobName knob : {knob::kPersistentWorkers, knob::kPrefetch}) {
    if (audited.contains(knob)) objection.changes[knob] = audited.at(knob);
  }
  return objection;
}

// Convolutional networks and BatchNorm amplify the rounding of bf16, fp16 and TF32, which is
// cuDNN's default, until no two runs agree. Other networks are spared the time and the memory.
bool Vetting::AuditsInFp32() const {
  if (has_failed_in_fp32_ || !job_.first_run) return false;
  const Observed& seen = job_.first_run->observed;
  const bool rounds = seen.device == "cuda" || seen.ValueOf(knob::kPrecision) != Value("fp32");
  return rounds && (seen.batch_norm_layers > 0 || seen.ValueOf(knob::kLayout));
}

std::optional<Measurement> Vetting::RunAudited(const Config& changes, Auditing auditing) {
  return runner_.RunAside({.config = With(Today(), changes),
                           .purpose = Purpose::kConfirm,
                           .without = AuditsInFp32() ? "autocast,NVIDIA_TF32_OVERRIDE" : "",
                           .auditing = auditing},
                          changes.empty() ? "today's config, to compare what is learned"
                                          : ToString(changes) + ", to compare what is learned");
}

void Vetting::RunToday() {
  nudged_.reset();
  today_ = RunAudited({}, Auditing::kExact);
  if (!today_ || today_->ok() || !AuditsInFp32()) return;
  has_failed_in_fp32_ = true;
  today_ = RunAudited({}, Auditing::kExact);
}

std::string Vetting::DifferenceInTraining(const Config& changes) {
  std::optional<Measurement> rival = RunAudited(changes, Auditing::kExact);
  if (rival && rival->status == Status::kOutOfMemory && AuditsInFp32()) {
    has_failed_in_fp32_ = true;
    RunToday();
    rival = RunAudited(changes, Auditing::kExact);
  }
  if (!rival || !today_) return "";
  if (!rival->ok()) return CauseOf(*rival);
  if (const auto objection = ReadBack(job_, *rival)) return objection->reason;
  if (std::string difference = DifferenceInData(*today_, *rival); !difference.empty())
    return difference;
  const autotune::Audit& todays = today_->observed.audit;
  const bool only_loads = std::ranges::all_of(
      changes, [](const auto& change) { return FindKnob(change.first)->is_of_loader; });
  if (only_loads && todays.updates.empty()) return "";
  if (DifferenceInUpdates(todays, rival->observed.audit, nullptr).empty()) return "";
  if (!nudged_) nudged_ = RunAudited({}, Auditing::kNudged);
  return DifferenceInUpdates(todays, rival->observed.audit,
                             nudged_ && nudged_->ok() ? &nudged_->observed.audit : nullptr);
}

std::optional<Objection> Vetting::Audit(std::vector<Config> configs) {
  // One run with the changes of all will mostly do.
  Config all;
  for (Config& config : configs) {
    config = ChangesToAudit(config);
    all = With(config, all);
  }
  configs.insert(configs.begin(), all);
  for (const Config& changes : configs) {
    const auto is_audited = [&](const auto& change) {
      return audited_.contains(KindOfChange(change.first, change.second));
    };
    if (std::ranges::all_of(changes, is_audited)) continue;
    if (!today_) RunToday();
    if (!today_) return std::nullopt;
    if (!today_->ok()) {
      return SparingAskedWorkers(
          {changes, "for the comparison with today's training, " + CauseOf(*today_)}, changes);
    }
    const Test differs = [&](const Config& some) { return DifferenceInTraining(some); };
    if (const std::string reason = differs(changes); !reason.empty()) {
      Objection objection = Blame(changes, reason, differs);
      objection.is_from_audit = true;
      return SparingAskedWorkers(objection, changes);
    }
    for (const auto& [knob, value] : changes) {
      if (HasEffect(knob, With(Today(), changes))) audited_.insert(KindOfChange(knob, value));
    }
    if (Count(changes, knob::kWorkers) > 1) audited_.insert(KindOfChange(knob::kWorkers, 1));
  }
  return std::nullopt;
}

std::vector<std::string> Vetting::Audited(const Config& config) const {
  std::vector<std::string> knobs;
  for (const auto& [knob, value] : ChangesWithEffect(job_, config)) {
    if (audited_.contains(KindOfChange(knob, value))) knobs.push_back(knob);
  }
  return knobs;
}

void Vetting::Forget(const std::string& knob) {
  std::erase_if(have_run_, [&](const auto& run) { return run.first.first == knob; });
  std::erase_if(audited_, [&](const auto& change) { return change.first == knob; });
}

}  // namespace autotune
