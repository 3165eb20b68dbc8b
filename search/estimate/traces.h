#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/input_error.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/step_trace.h"

namespace autotune {

// A plan of a Transformers model has these two in its configs. No tune has them.
inline constexpr KnobName kWeightsType = KnobName::Define("weights");
inline constexpr KnobName kMethod = KnobName::Define("method");

// Whether a precision is bf16 or fp16, which have the same operators and the same memory.
inline bool IsHalf(const std::string& precision) { return precision.ends_with("16"); }

class Untraceable : public InputError {
 public:
  using InputError::InputError;
};

struct TraceSource {
  // It may take seconds. A trace that fails has a refusal.
  std::function<StepTrace(const Config&)> trace;
  Config reference;  // It is traced first. Other traces differ from it only where they must.
  // The least batch size that may serve as a marker; none if only the reference's can be traced.
  std::optional<int64_t> least_marker;
};

// Gives a trace for any config from as few as it can: one of the reference, and one at a marker for
// each mix of the knobs that change the operators.
class Traces {
 public:
  explicit Traces(TraceSource source, std::optional<StepTrace> of_reference = std::nullopt);

  // Both throw Untraceable.
  const StepTrace& OfReference();
  StepTrace At(const Config& config);

  // If other batch sizes are only scaled in proportion: why. Otherwise "".
  const std::string& why_rough() const { return why_rough_; }

 private:
  Config VariantOf(const Config& config);
  const StepTrace& Traced(const Config& config);
  // 0 if no marker serves.
  int64_t Marker();

  TraceSource source_;
  std::map<Config, StepTrace> traces_;
  std::string half_;  // The first precision of that width that was asked for.
  std::optional<int64_t> marker_;
  std::string why_rough_;
};

}  // namespace autotune
