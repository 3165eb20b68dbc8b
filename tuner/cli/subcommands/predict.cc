#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "base/input_error.h"
#include "base/json.h"
#include "base/names.h"
#include "probes/workloads/job.h"
#include "probes/workloads/table/replay.h"
#include "probes/workloads/table/table.h"
#include "search/analysis/forecast.h"
#include "search/analysis/run_length.h"
#include "search/analysis/scaling.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "search/domain/value.h"
#include "search/space/knob_options.h"
#include "tuner/cli/options.h"
#include "tuner/cli/run_length_options.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"
#include "tuner/formats/result_fields.h"
#include "tuner/formats/tune_record.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/terminal/forecast_text.h"
#include "tuner/reporting/terminal/print.h"
#include "tuner/reporting/terminal/results_text.h"
#include "tuner/reporting/terminal/scaling_text.h"

namespace autotune {
namespace {

struct Source {
  std::vector<Measurement> results;
  Config config;  // For the knobs that a question leaves open.
  std::vector<Finding> warnings;
};

Source ReadSource(const Options& options) {
  const auto path = options.Text("from");
  if (!path) throw InputError("predict needs --from, with a measurement table or a tuned file");
  if (IsTunedFile(*path)) {
    const TunedFile file = ReadTunedFile(*path);
    if (file.record.estimate)
      throw InputError(*path + " is an estimate of `plan`, and predict needs measurements");
    return {MergeRepeats(file.runs), file.config, file.warnings};
  }
  const Table table = ReadTable(*path);
  Print(stderr, table.columns);
  const std::vector<Measurement> rows = MergeRepeats(table.rows);
  return {rows, std::ranges::max(rows, {}, WorkRate).config, table.warnings};
}

// The rows of --at, each with every mix of the knobs' flags.
std::vector<Config> ReadQuestions(const Options& options, const std::vector<std::string>& knobs) {
  constexpr size_t kMostQuestions = 1'000'000;
  const auto path = options.Text("at");
  std::vector<Config> questions = path ? ReadConfigs(*path) : std::vector<Config>(1);
  for (const auto& [knob, value] : questions.front()) {
    if (std::ranges::count(knobs, knob) == 0) {
      throw InputError(path.value_or("") + ": " + UnknownName("knob", knob, knobs));
    }
  }
  const KnobOptions flags = WithUsualNames(options.Knobs(), knobs);
  for (const auto& [knob, choices] : flags.listed) {
    RequireKnownKnob(knob, flags.origins.at(knob), knobs);
    if (questions.size() * choices.values.size() > kMostQuestions) {
      throw InputError(fmt::format("that makes more than {} points", kMostQuestions));
    }
    std::vector<Config> mixes;
    for (Config question : questions) {
      for (const Value& value : choices.values) {
        question[knob] = value;
        mixes.push_back(question);
      }
    }
    questions = mixes;
  }
  return questions;
}

Json PredictionJson(const Prediction& prediction, const RunLength& run) {
  Json json = {{"config", ToJson(prediction.config)}};
  const auto add = [&](const char* value, const char* interval,
                       const std::optional<Estimate>& estimate) {
    if (!estimate) return;
    json[value] = Number(estimate->value);
    json[interval] = ToJson(estimate->interval);
  };
  add("step_seconds", "step_interval", prediction.step_seconds);
  add("samples_per_second", "interval", prediction.SamplesPerSecond());
  add("memory_bytes", "memory_interval", prediction.memory_bytes);
  add("run_seconds", "run_interval", run.Seconds(prediction));
  if (prediction.chance_ok) json["chance_ok"] = Number(*prediction.chance_ok);
  json["extrapolated"] = !prediction.extrapolated.empty();
  if (!prediction.extrapolated.empty()) json["extrapolated_knobs"] = prediction.extrapolated;
  if (!prediction.unanswerable.empty()) json["unanswerable"] = prediction.unanswerable;
  return json;
}

Json TermsJson(const Terms& terms) {
  Json json = {{"config", ToJson(terms.at)}};
  if (terms.fixed_seconds) json["fixed_seconds"] = Number(*terms.fixed_seconds);
  if (terms.sample_seconds) json["sample_seconds"] = Number(*terms.sample_seconds);
  if (terms.sync_seconds) {
    json["sync_seconds"] = Number(*terms.sync_seconds);
    json["sync_replicas"] = terms.sync_replicas;
  }
  if (terms.knee) json["knee_batch_size"] = *terms.knee;
  return json;
}

}  // namespace

int RunPredict(const Options& options) {
  const RunLength run = ReadRunLength(options);
  const Source source = ReadSource(options);
  const Forecaster forecaster(source.results);
  std::vector<Config> configs = ReadQuestions(options, forecaster.Knobs());
  for (Config& config : configs) config = forecaster.Complete(config, source.config);
  const std::vector<Prediction> predictions = forecaster.Predict(configs);
  const Terms terms = forecaster.Describe();
  const std::optional<double> error = forecaster.LeaveOneOut();

  std::vector<Finding> findings = source.warnings;
  for (const Finding& warning : findings) Warn(warning);
  std::set<std::string> gaps;
  for (const Prediction& prediction : predictions) {
    gaps.insert(prediction.unanswerable.begin(), prediction.unanswerable.end());
  }
  for (const std::string& gap : gaps) {
    findings.push_back({"cannot_answer", "The figures marked as guesses rest on priors alone: " +
                                             gap + ". Measure one such config and add it."});
  }

  const Job no_job;
  Evidence evidence{no_job, source.results};
  if (const auto reference = ScalingReference(source.results, nullptr))
    AddReplicaTables(source.results, *reference, evidence.scaling);
  std::ranges::copy(DiagnoseSpeed(evidence), std::back_inserter(findings));

  if (options.Flag("json")) {
    Json document = {{"format", kFormat}, {"predictions", Json::array()}};
    for (const Prediction& prediction : predictions) {
      document["predictions"].push_back(PredictionJson(prediction, run));
    }
    document["terms"] = TermsJson(terms);
    if (error) document["surrogate"] = ToJson(SurrogateRecord{*error});
    if (!evidence.scaling.empty()) document["scaling"] = ToJson(evidence.scaling);
    document["findings"] = ToJson(findings);
    Print(stdout, Dump(document, 2) + '\n');
    return kExitDone;
  }
  Print(stdout, DescribePredictions(predictions, run) + '\n' + DescribeTerms(terms));
  if (error) {
    Print(stdout, fmt::format("Its leave-one-out error is {:.0f}%, from {}.\n", 100 * *error,
                              Plural(source.results.size(), "config")));
  }
  Print(stdout, DescribeScaling(evidence.scaling) + DescribeFindings(findings));
  return kExitDone;
}

}  // namespace autotune
