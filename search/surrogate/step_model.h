#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "search/domain/measurement.h"
#include "search/surrogate/features.h"

namespace autotune {

class Regression;

struct StepEstimate {
  double log_seconds = 0;
  // Standard deviations of log_seconds. They differ because a step is a sum: a phase that is
  // little known may make it much slower, but not much faster.
  double faster = 0;
  double slower = 0;
  double sync_seconds = 0;  // 0 unless sync was timed apart.
};

// Predicts the time of a step, from no probes on.
class StepModel {
 public:
  // Results that are not ok are passed over.
  StepModel(const Encoding& encoding, std::span<const Measurement> results);

  // With `noisy`, of one more measurement there; otherwise of the mean of many.
  std::vector<StepEstimate> At(std::span<const Point> points, bool noisy) const;

 private:
  std::shared_ptr<const Regression> regression_;
};

// The mean relative error in step time of fits that each leave one good result out. Of many
// results, an even sample is left out. Nothing for fewer than three.
std::optional<double> LeaveOneOutError(const Encoding& encoding,
                                       std::span<const Measurement> results);

}  // namespace autotune
