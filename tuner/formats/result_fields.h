#pragma once

#include <string>

#include "search/analysis/node_costs.h"
#include "search/analysis/scaling.h"
#include "search/domain/finding.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"
#include "search/policy/confirmation.h"
#include "search/policy/recommendation.h"
#include "tuner/formats/values.h"

namespace autotune {

// How results are written and read, wherever they appear.

template <typename Visitor>
void Fields(Visitor& v, Measurement& result) {
  v.Required("config", result.config);
  v.Required("status", result.status);
  if (v.When(result.ok())) {
    v.Required("samples_per_second", result.samples_per_second);
    v.IfSet("interval", result.interval);
    v.Required("step_seconds", result.step_seconds);
    v.Check(result.samples_per_second > 0 && result.step_seconds > 0,
            "a result that is ok needs a time and a rate above 0");
  }
  if (v.When(!result.ok())) v.Always("message", result.message);
  for (const MeasurementField& field : kMeasurementFields) {
    v.IfSet(std::string(field.name), result.*field.member);
  }
  for (const MeasurementField& field : kRunFields) {
    v.IfSet(std::string(field.name), result.*field.member);
  }
  v.IfSet("slow_lines", result.slow_lines);
  v.IfSet("spared_seconds", result.spared_seconds);
  v.IfSet("steps_seen", result.steps_seen);
  v.IfSet("observed", result.observed);
}

template <typename Visitor>
void Fields(Visitor& v, Speedup& speedup) {
  v.Required("ratio", speedup.ratio);
  v.IfSet("interval", speedup.interval);
}

template <typename Visitor>
void Fields(Visitor& v, Offer& offer) {
  v.Required("changes", offer.changes);
  v.Required("result", offer.result);
  v.Required("speedup", offer.speedup);
}

template <typename Visitor>
void Fields(Visitor& v, Effect& effect) {
  v.Required("change", effect.change);
  v.Required("ratio", effect.ratio);
}

template <typename Visitor>
void Fields(Visitor& v, Finding& finding) {
  v.Required("kind", finding.kind);
  v.Required("message", finding.message);
  v.IfSet("file", finding.file);
  v.IfSet("line", finding.line);
  v.IfSet("share", finding.share);
}

template <typename Visitor>
void Fields(Visitor& v, ScalingRow& row) {
  v.Derived(knob::kReplicas, row.replicas());
  v.Required("config", row.config);
  v.Required("samples_per_second", row.samples_per_second);
  v.Required("speedup", row.speedup);
  v.Required("efficiency", row.efficiency);
  v.Required("measured", row.measured);
}

template <typename Visitor>
void Fields(Visitor& v, NodeCost& row) {
  v.Derived(knob::kNodes, row.nodes());
  v.Required("config", row.config);
  v.Required("samples_per_second", row.samples_per_second);
  v.Required("speedup", row.speedup);
  v.Required("efficiency", row.efficiency);
  v.Required("device_hours_per_million_samples", row.device_hours);
}

template <typename Visitor>
void Fields(Visitor& v, Scaling& scaling) {
  v.IfSet("nodes", scaling.nodes);
  v.IfSet("weak", scaling.weak);
  v.IfSet("strong", scaling.strong);
}

}  // namespace autotune
