#include "probes/workloads/tracing/job_subject.h"

#include <algorithm>
#include <memory>
#include <regex>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "base/strings.h"
#include "probes/workloads/command/routing.h"
#include "probes/workloads/job.h"
#include "probes/workloads/tracing/job_traces.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

void DescribeModel(const Job& job, const OnTrace& on_trace, PlanSubject& subject) {
  subject.given = {{knob::kBatchSize, job.traits().usual_batch},
                   {knob::kAccumulation, 1},
                   {knob::kReplicas, 1},
                   {knob::kStrategy, "replicated"},
                   {knob::kPrecision, "fp32"},
                   {knob::kFused, "on"}};
  if (job.traits().has_convolutions) subject.given[knob::kLayout] = "contiguous";
  for (const auto& [knob, value] : subject.given) {
    subject.possible[knob] = Among(FindKnob(knob)->choices);
    subject.searched.insert(knob);
  }
  subject.possible[knob::kFused] = {{"on"}};
  const Trial trial{.config = SmallReference(subject.given), .tracing = Tracing::kHollow};
  subject.traces = TracesOf(job, trial, std::nullopt, on_trace);
}

struct FirstTrace {
  Trial trial;
  Measurement run;

  const StepTrace& trace() const { return run.observed.trace; }
};

// The last line that a failed command printed, or else how it ended.
std::string CauseOfFailure(const std::string& message) {
  const std::vector<std::string> lines = Split(message, '\n');
  const auto error = std::find_if(lines.rbegin(), lines.rend(),
                                  [](const std::string& line) { return line.starts_with("| "); });
  return error != lines.rend() ? error->substr(2) : lines.front();
}

// Tries the command without data, then also without the pretence of a GPU if that may be at fault,
// and at last with real values.
FirstTrace TraceAsItIs(const Job& job, const OnTrace& on_trace, std::vector<Finding>& findings) {
  Trial trial{.config = job.problem.baseline->candidates.back(),
              .purpose = Purpose::kExplore,
              .tracing = Tracing::kHollow};
  if (trial.config.contains(knob::kReplicas)) trial.config[knob::kReplicas] = 1;
  const auto attempt = [&](const std::string& how) {
    on_trace("the command " + how);
    return FirstTrace{trial, RunTraced(job, trial)};
  };
  FirstTrace hollow = attempt("as it is, with tensors that hold no data");
  if (!hollow.run.observed.keras.empty()) {
    throw Untraceable(
        "the command trains with Keras, and a plan can trace only PyTorch's own training loops. "
        "`autotune check` forecasts its run on this host");
  }
  if (std::regex_search(CauseOfFailure(hollow.trace().refusal),
                        std::regex("cuda|nvidia|gpu", std::regex::icase))) {
    trial.without = "cuda";
    hollow = attempt("as it runs where there is no GPU");
  }
  if (hollow.trace().refusal.empty()) return hollow;

  trial.tracing = Tracing::kReal;
  const bool has_placeholder = job.survey.Takes(knob::kBatchSize);
  if (has_placeholder) trial.config = SmallReference(trial.config);
  FirstTrace real = attempt("with real values");
  if (!real.trace().refusal.empty()) {
    const bool is_too_large = !has_placeholder && real.run.status != Status::kFailed;
    throw Untraceable(fmt::format(
        "the command cannot be traced here. With real values on the CPU, {}{}",
        real.trace().refusal,
        is_too_large ? "\nWrite its batch size as {batch_size=N}, so that it can be run at a small "
                       "one. Without data, " +
                           hollow.trace().refusal
                     : ""));
  }
  findings.push_back({"real_values", fmt::format("The command cannot run on tensors without data "
                                                 "({}), so it was really run on the CPU.",
                                                 CauseOfFailure(hollow.trace().refusal))});
  return real;
}

// Where shapes follow from values, a small real run knows better than a hollow one.
void TraceReally(const Job& job, const OnTrace& on_trace, FirstTrace& first,
                 std::vector<Finding>& findings) {
  const std::string place = first.trace().guessed_at;
  Trial trial = first.trial;
  trial.tracing = Tracing::kReal;
  if (job.description.routes.contains(knob::kBatchSize) &&
      Count(trial.config, knob::kBatchSize) > 2)
    trial.config = SmallReference(trial.config);
  on_trace("the command with real values");
  const FirstTrace real{trial, RunTraced(job, trial)};
  if (real.trace().refusal.empty()) first = real;
  findings.push_back(
      real.trace().refusal.empty()
          ? Finding{"real_values",
                    fmt::format("At {} a shape depends on what the model computes, so "
                                "the command was really run on the CPU. As the model "
                                "learns, such shapes change.",
                                place)}
          : Finding{
                "guessed_shapes",
                fmt::format("At {} a shape depends on what the model computes, and a real run "
                            "failed here ({}). Made-up values stood in, so the estimates may be "
                            "far off.",
                            place, CauseOfFailure(real.trace().refusal))});
}

void AddKnobsOfCommand(const Job& job, const Measurement& run, const KnobOptions& knobs,
                       PlanSubject& subject) {
  const Observed& seen = run.observed;
  const Config& today = job.survey.today->config;
  for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation, knob::kPrecision,
                              knob::kLayout, knob::kRecompute, knob::kFused}) {
    const std::optional<Value> value = today.contains(knob) ? today.at(knob) : seen.ValueOf(knob);
    if (value) subject.given[knob] = *value;
    if (!value || !job.description.routes.contains(knob)) continue;
    const Route& route = job.description.routes.at(knob);
    const Knob& row = *FindKnob(knob);
    const std::optional<Choices> mapped = route.is_found() || !job.survey.Takes(knob)
                                              ? std::nullopt
                                              : job.survey.bindings.at(knob).choices;
    Choices& choices = subject.possible[knob] = mapped.value_or(Among(row.choices));
    std::erase_if(choices.values, [&](const Value& choice) {
      return route.is_found() && !CanCarry(knob, route, choice);
    });
    if (row.changes == Changes::kNothing || knobs.allowed.contains(row.changes) ||
        !route.is_found())
      subject.searched.insert(knob);
  }
  // BatchNorm sees another split of the batch, and so does a mean over texts of unlike lengths.
  const bool splits =
      subject.possible.contains(knob::kAccumulation) && subject.possible.contains(knob::kBatchSize);
  subject.keeps_global_batch = splits && !subject.searched.contains(knob::kBatchSize) &&
                               !knobs.listed.contains(knob::kBatchSize) &&
                               seen.batch_norm_layers.value_or(0) == 0 &&
                               run.padding_share.value_or(0) == 0;
  if (subject.keeps_global_batch || knobs.limits.Most()) {
    for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation}) {
      if (subject.possible.contains(knob)) subject.searched.insert(knob);
    }
  }
  subject.given.try_emplace(knob::kBatchSize, seen.samples_per_step.value_or(1));
  subject.given.try_emplace(knob::kPrecision, "fp32");
  subject.given[knob::kReplicas] =
      Count(today, knob::kReplicas, Count(seen.knobs, knob::kReplicas));
  subject.possible[knob::kReplicas] = {};
}

void DescribeCommand(Job& job, const KnobOptions& knobs, const OnTrace& on_trace,
                     PlanSubject& subject) {
  FirstTrace first = TraceAsItIs(job, on_trace, subject.findings);
  const Measurement run = first.run;
  LearnFrom(run, job);
  const Config today = job.survey.today->config;
  first.trial.config = With(today, first.trial.config);
  if (!first.trace().guessed_at.empty()) TraceReally(job, on_trace, first, subject.findings);
  AddKnobsOfCommand(job, run, knobs, subject);
  if (first.trace().allows_tf32 && Text(subject.given, knob::kPrecision) == "fp32")
    subject.given[knob::kPrecision] = "tf32";
  if (first.trace().is_compiled) {
    subject.findings.push_back(
        {"not_compiled",
         "The script calls torch.compile, and the estimates are of the plain "
         "model. Compiled, it is usually faster and smaller."});
  }
  // A knob that the command cannot be given is in the reference too, so that it is not a change.
  first.trial.config = With(subject.given, first.trial.config);
  subject.traces = TracesOf(job, first.trial, first.trace(), on_trace);
  subject.run_samples = RunSamples(run);
  subject.for_file = [today, given = subject.given, routes = job.description.routes](
                         const Config& planned) -> std::optional<Config> {
    const Config changes = Difference(planned, given);
    if (changes.contains(knob::kReplicas) && !routes.contains(knob::kReplicas)) return std::nullopt;
    return With(today, changes);
  };
}

}  // namespace

PlanSubject SubjectOfJob(JobOptions options, const OnTrace& on_trace) {
  // The job stands for this host, on which it is traced. Only placeholders need the user's values.
  const KnobOptions knobs = std::exchange(options.common.knobs, {.searches = true});
  options.common.host.gpus.reset();
  options.common.host.device = Device::kCpu;
  if (const auto* command = std::get_if<CommandOptions>(&options.workload)) {
    for (const auto& [knob, choices] : knobs.listed) {
      if (command->command.Mentions(knob)) options.common.knobs.listed[knob] = choices;
    }
  }
  const auto job = std::make_shared<Job>(MakeJob(options, nullptr));
  PlanSubject subject{.job = job};
  if (job->traits().is_users_program) {
    DescribeCommand(*job, knobs, on_trace, subject);
  } else {
    DescribeModel(*job, on_trace, subject);
  }
  subject.description = job->description;
  subject.traits = job->traits();
  return subject;
}

}  // namespace autotune
