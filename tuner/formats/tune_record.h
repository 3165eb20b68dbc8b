#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/workloads/common/hardware_record.h"
#include "probes/workloads/common/route.h"
#include "probes/workloads/common/workload_record.h"
#include "search/analysis/scaling.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/policy/confirmation.h"
#include "search/policy/recommendation.h"
#include "tuner/formats/job_fields.h"
#include "tuner/formats/plan_record.h"
#include "tuner/formats/result_fields.h"
#include "tuner/formats/values.h"

namespace autotune {

// A measurement with what a tune says about it. Each addition belongs to one place in the record.
struct ResultRecord : Measurement {
  std::optional<std::vector<std::string>> assumed;  // The baseline's knobs that were filled in.
  std::optional<bool> confirmed;                    // Of best_unchanged.
  std::optional<Speedup> speedup;                   // Of the challenger.
  bool stored = false;                              // Of a probe that an earlier tune made.
};

template <typename Visitor>
void Fields(Visitor& v, ResultRecord& result) {
  Fields(v, static_cast<Measurement&>(result));
  v.IfSet("assumed", result.assumed);
  v.IfSet("confirmed", result.confirmed);
  v.IfSet("speedup", result.speedup);
  v.IfSet("stored", result.stored);
}

struct SurrogateRecord {
  double leave_one_out_error = 0;
};

template <typename Visitor>
void Fields(Visitor& v, SurrogateRecord& surrogate) {
  v.Always("leave_one_out_error", surrogate.leave_one_out_error);
}

// What `tune --json` prints and what a tuned file holds. docs/formats.md explains each key.
struct TuneRecord {
  int format = kFormat;
  std::optional<Config> config;  // Only a tuned file has this copy of the best one, to be edited.
  WorkloadRecord workload;
  HardwareRecord hardware;
  Routes bindings;
  std::optional<ResultRecord> best;
  std::optional<ResultRecord> baseline;
  bool confirmed = false;
  std::optional<Speedup> speedup;
  std::string reason;
  std::vector<Effect> effects;
  std::vector<std::string> audited;  // These changes of the best were seen to keep the training.
  std::vector<Offer> offers;
  std::optional<ResultRecord> best_unchanged;
  std::optional<ResultRecord> challenger;
  std::optional<ResultRecord> synthetic;
  std::optional<ResultRecord> compared;
  Scaling scaling;
  std::vector<Finding> findings;
  Stopped stopped = Stopped::kInterrupted;
  double wall_seconds = 0;
  std::optional<double> planning_seconds;
  std::optional<double> memory_limit_bytes;
  std::optional<SurrogateRecord> surrogate;
  std::vector<ResultRecord> probes;
  std::vector<ResultRecord> confirmation;
  std::optional<PeakShare> peak_share;
  std::optional<GpuPlan>
      estimate;  // If it is set, `plan` wrote the file, and nothing was measured.
};

template <typename Visitor>
void Fields(Visitor& v, TuneRecord& tune) {
  v.Required("format", tune.format);
  v.IfSet("config", tune.config);
  v.IfSet("estimate", tune.estimate);
  v.Required("workload", tune.workload);
  v.Required("hardware", tune.hardware);
  v.IfSet("bindings", tune.bindings);
  v.Required("best", tune.best);
  v.Always("baseline", tune.baseline);
  v.Always("confirmed", tune.confirmed);
  v.Always("speedup", tune.speedup);
  v.IfSet("reason", tune.reason);
  v.IfSet("effects", tune.effects);
  v.IfSet("audited", tune.audited);
  if (v.When(!tune.bindings.empty())) v.Always("offers", tune.offers);
  v.IfSet("best_unchanged", tune.best_unchanged);
  v.IfSet("challenger", tune.challenger);
  v.IfSet("synthetic", tune.synthetic);
  v.IfSet("compared", tune.compared);
  v.IfSet("peak_share", tune.peak_share);
  v.IfSet("scaling", tune.scaling);
  v.Always("findings", tune.findings);
  v.Always("stopped", tune.stopped);
  v.Always("wall_seconds", tune.wall_seconds);
  v.IfSet("planning_seconds", tune.planning_seconds);
  v.IfSet("memory_limit_bytes", tune.memory_limit_bytes);
  v.IfSet("surrogate", tune.surrogate);
  v.Always("probes", tune.probes);
  v.IfSet("confirmation", tune.confirmation);
}

}  // namespace autotune
