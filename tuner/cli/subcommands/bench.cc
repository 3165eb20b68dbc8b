#include "tuner/cli/subcommands/bench.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "base/humanize.h"
#include "probes/system/process/interrupt.h"
#include "search/domain/knobs.h"
#include "tuner/formats/documents.h"
#include "tuner/reporting/terminal/scaling_text.h"
#include "tuner/reporting/terminal/terminal.h"

namespace autotune {

TrialRunner::TrialRunner(const Job& job, Outputs& outputs, const Stopwatch& clock,
                         std::optional<double> budget_seconds, size_t probes)
    : job_(job),
      outputs_(outputs),
      progress_(job.space, clock, budget_seconds, probes),
      supervision_(job.supervision()) {
  if (!job.is_replay()) store_.emplace(job.store_folder, job.name, job.store_key);
  supervision_.on_tick = [this] { progress_.Tick(); };
}

std::optional<Measurement> TrialRunner::Run(const Trial& trial) {
  if (Interrupted()) return std::nullopt;
  progress_.Begin(trial);
  std::optional<Measurement> result = outputs_.Run(job_.make_probe, supervision_, trial);
  if (!result) return std::nullopt;
  Note(trial, *result);
  return result;
}

std::optional<Measurement> TrialRunner::RunAside(const MakeProbe& make_probe, const Trial& trial,
                                                 const std::string& what) {
  if (Interrupted() || trial.seconds_allowed <= 0) return std::nullopt;
  progress_.EraseBar();
  Print(stderr, "    timing " + what + '\n');
  return outputs_.Run(make_probe, supervision_, trial);
}

void TrialRunner::Complete(Evidence& evidence, double seconds_left) {
  const Stopwatch clock;
  const Measurement* subject = evidence.subject();
  if (subject == nullptr) return;
  for (const Companion& companion : job_.companions) {
    const auto result =
        RunAside(companion.make_probe, {companion.config_like(*subject), Purpose::kConfirm},
                 "the same " + companion.label);
    if (result) evidence.comparisons.push_back({companion.key, companion.label, *result});
  }
  evidence.scaling.nodes = CostsByNodes(evidence.Eligible(), evidence.best(), job_.objective());

  std::vector<Measurement> results = evidence.probes;
  const std::optional<Config> reference = ScalingReference(results, evidence.best());
  if (!reference) return;
  for (const Config& single : MissingSingles(results, *reference)) {
    const Config changes = Difference(single, *reference);
    if (job_.is_replay() ||
        !std::ranges::all_of(changes, [&](auto& knob) { return job_.Takes(knob.first); }))
      continue;
    const auto result =
        RunAside(job_.make_probe, {single, Purpose::kExplore, seconds_left - clock.Seconds()},
                 ToString(changes) + " for the scaling table");
    if (result && result->ok()) results.push_back(*result);
  }
  AddReplicaTables(results, *reference, evidence.scaling);
}

void TrialRunner::Note(const Trial& trial, const Measurement& result) {
  Keep([&](Store& store) { store.Add(result, trial, job_.limits); });
  progress_.Begin(trial);
  progress_.End(result);
}

void TrialRunner::Keep(const std::function<void(Store&)>& change) {
  try {
    if (store_) change(*store_);
  } catch (const InputError& error) {
    Print(stderr, fmt::format("warning: {}; later probes are not stored\n", error.what()));
    store_.reset();
  }
}

void Announce(const Job& job) {
  for (const Finding& warning : job.warnings) Warn(warning);
  Print(stderr, DescribeHardware(job.hardware) + '\n' + DescribeWorkload(job.workload) + '\n');
}

Json StartDocument(const Job& job) {
  return {{"format", kFormat}, {"workload", job.workload}, {"hardware", job.hardware}};
}

Json ToJson(const std::vector<Finding>& findings) {
  Json json = Json::array();
  for (const Finding& finding : findings) {
    json.push_back({{"kind", finding.kind}, {"message", finding.message}});
  }
  return json;
}

void AddComparisons(const Evidence& evidence, Json& document) {
  for (const Comparison& comparison : evidence.comparisons)
    document[comparison.key] = ToJson(comparison.result);
  AddScaling(evidence.scaling, document);
}

Json ShowPlan(const Job& job, const Options& options, const Json& plan, bool prints_json) {
  Json document = StartDocument(job);
  document["dry_run"] = true;
  document["configs"] = job.space.size();
  std::vector<std::vector<std::string>> rows;
  for (Dimension dimension : job.space.dimensions()) {
    if (ToNumber(dimension.levels.front())) std::ranges::sort(dimension.levels);
    std::vector<std::string> values;
    for (const Value& level : dimension.levels) {
      document["space"][dimension.name].push_back(ToJson(level));
      values.push_back(ToString(level));
    }
    if (values.size() > 12) {
      values = {fmt::format("{} to {} ({} values)", values.front(), values.back(), values.size())};
    }
    rows.push_back({dimension.name, fmt::format("{}", fmt::join(values, ", "))});
  }
  if (const auto limit = job.memory_limit()) {
    document["memory_limit_bytes"] = Number(*limit);
    rows.push_back({"memory limit", FormatBytes(*limit)});
  }
  for (const auto& [key, value] : plan.items()) {
    document[key] = value;
    rows.push_back({key, value.is_object() ? ToString(ConfigFromJson(value)) : AsTyped(value)});
  }
  document["findings"] = ToJson(job.warnings);
  if (options.Flag("json") && !prints_json) return document;
  Print(stdout, options.Flag("json")
                    ? Dump(document, 2) + '\n'
                    : fmt::format("A dry run: nothing is measured. {}; {}.\n{}",
                                  Plural(job.space.size(), "config"),
                                  "device: " + job.hardware.value("device", ""), Columns(rows, 2)));
  return document;
}

}  // namespace autotune
