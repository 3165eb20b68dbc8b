#include "tuner/reporting/documents.h"

#include <algorithm>
#include <optional>

#include "probes/workloads/common/workload.h"
#include "search/domain/measurement.h"
#include "search/policy/recommendation.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/terminal/tune_summary.h"

namespace autotune {
namespace {

std::optional<ResultRecord> ResultOf(Companion::Kind kind, const Evidence& evidence) {
  const auto comparison = std::ranges::find(evidence.comparisons, kind, &Comparison::kind);
  if (comparison == evidence.comparisons.end()) return std::nullopt;
  return ResultRecord{comparison->result};
}

}  // namespace

TuneRecord RecordOfTune(const TuneResult& result, const Findings& findings) {
  const Evidence& evidence = result.evidence;
  const Job& job = evidence.job;
  const Recommendation& found = *evidence.recommendation;
  TuneRecord record{.workload = job.description.record,
                    .hardware = job.site.record,
                    .bindings = job.description.routes,
                    .confirmed = found.confirmed,
                    .speedup = found.speedup,
                    .reason = Reason(found),
                    .audited = evidence.audited,
                    .offers = evidence.offers,
                    .synthetic = ResultOf(Companion::kSyntheticData, evidence),
                    .compared = ResultOf(Companion::kBuiltInModel, evidence),
                    .scaling = evidence.scaling,
                    .findings = findings,
                    .stopped = found.stopped,
                    .wall_seconds = evidence.wall_seconds,
                    .memory_limit_bytes = job.objective.memory_limit_bytes,
                    .peak_share = evidence.peak_share};
  if (!record.bindings.empty()) record.effects = found.effects;
  if (found.best) record.best = ResultRecord{*found.best};
  if (found.baseline)
    record.baseline = ResultRecord{*found.baseline, job.problem.baseline->assumed};
  if (found.best_unchanged) {
    record.best_unchanged = ResultRecord{*found.best_unchanged};
    record.best_unchanged->confirmed = found.best_unchanged_confirmed;
  }
  if (found.challenger) {
    record.challenger = ResultRecord{found.challenger->result};
    record.challenger->speedup = found.challenger->speedup;
  }
  // A record of exact figures holds nothing that differs from run to run.
  if (!job.traits().has_exact_figures) record.planning_seconds = result.planning_seconds;
  if (found.leave_one_out_error) record.surrogate = {*found.leave_one_out_error};
  for (const Measurement& probe : found.probes) {
    record.probes.push_back({probe});
    record.probes.back().stored = result.recalled.contains(probe.config);
  }
  for (const Measurement& run : found.confirmation_runs) record.confirmation.push_back({run});
  return record;
}

Json MeasureDocument(const Evidence& evidence, const Findings& findings) {
  Json document = StartDocument(evidence.job);
  document["probes"] = ToJson(evidence.probes);
  for (const Comparison& comparison : evidence.comparisons) {
    if (comparison.kind == Companion::kSyntheticData)
      document["synthetic"] = ToJson(comparison.result);
    if (comparison.kind == Companion::kBuiltInModel)
      document["compared"] = ToJson(comparison.result);
  }
  if (!evidence.scaling.empty()) document["scaling"] = ToJson(evidence.scaling);
  document["findings"] = ToJson(findings);
  return document;
}

Json StartDocument(const Job& job) {
  return {{"format", kFormat},
          {"workload", ToJson(job.description.record)},
          {"hardware", ToJson(job.site.record)}};
}

}  // namespace autotune
