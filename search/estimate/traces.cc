#include "search/estimate/traces.h"

#include <functional>
#include <set>
#include <utility>

#include "search/estimate/batch_scaling.h"

namespace autotune {

Traces::Traces(TraceSource source, std::optional<StepTrace> of_reference)
    : source_(std::move(source)) {
  if (of_reference) traces_[source_.reference] = std::move(*of_reference);
}

const StepTrace& Traces::Traced(const Config& config) {
  if (!traces_.contains(config)) traces_[config] = source_.trace(config);
  const StepTrace& trace = traces_.at(config);
  if (!trace.refusal.empty()) throw Untraceable(trace.refusal);
  return trace;
}

const StepTrace& Traces::OfReference() { return Traced(source_.reference); }

// Precisions of one width have the same operators, and a fused update follows from a plain one.
Config Traces::VariantOf(const Config& config) {
  Config variant = source_.reference;
  for (const KnobName knob : {knob::kLayout, knob::kRecompute, kWeightsType, kMethod}) {
    if (config.contains(knob)) variant[knob] = config.at(knob);
  }
  const std::string precision = Text(config, knob::kPrecision);
  if (IsHalf(precision) && half_.empty()) half_ = precision;
  if (IsHalf(precision) != IsHalf(Text(variant, knob::kPrecision)))
    variant[knob::kPrecision] = IsHalf(precision) ? half_ : "fp32";
  if (Text(config, knob::kFused) == "off") variant[knob::kFused] = "off";
  return variant;
}

int64_t Traces::Marker() {
  if (marker_) return *marker_;
  if (!source_.least_marker) return marker_.emplace(0);
  const StepTrace& reference = OfReference();
  // A small data set may have no two batches of the larger size.
  constexpr int64_t kLeastMarker = 3;
  const std::set<int64_t, std::greater<>> markers{MarkerFor(reference, *source_.least_marker),
                                                  MarkerFor(reference, kLeastMarker)};
  for (const int64_t marker : markers) {
    try {
      const StepTrace& marked = Traced(With(source_.reference, {{knob::kBatchSize, marker}}));
      const int64_t size = Count(source_.reference, knob::kBatchSize);
      const bool follows = AreAlike(ScaledByMarker(marked, marker, size), reference);
      why_rough_ = follows ? "" : "its shapes do not simply follow the batch size";
      return marker_.emplace(follows ? marker : 0);
    } catch (const Untraceable& error) {
      why_rough_ = "autotune tried a batch of " + std::to_string(marker) +
                   " to see how the step grows, and that failed: " + error.what();
    }
  }
  return marker_.emplace(0);
}

StepTrace Traces::At(const Config& config) {
  const Config variant = VariantOf(config);
  const int64_t wanted = Count(config, knob::kBatchSize);
  const int64_t traced = Count(variant, knob::kBatchSize);
  if (wanted == traced && traces_.contains(variant)) return Traced(variant);
  const int64_t marker = Marker();
  if (marker == 0) return ScaledInProportion(Traced(variant), traced, wanted);
  return ScaledByMarker(Traced(With(variant, {{knob::kBatchSize, marker}})), marker, wanted);
}

}  // namespace autotune
