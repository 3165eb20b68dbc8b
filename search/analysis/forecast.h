#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"
#include "search/space/space.h"
#include "search/surrogate/features.h"
#include "search/surrogate/memory_model.h"
#include "search/surrogate/step_model.h"

namespace autotune {

struct Estimate {
  double value = 0;
  Interval interval;  // 90%, for one measurement.
};

struct Prediction {
  Config config;
  Estimate step_seconds;
  std::optional<Estimate> memory_bytes;   // Only where the data have peaks.
  std::optional<double> chance_ok;        // Only where the data have failures.
  std::vector<std::string> extrapolated;  // The knobs whose values lie outside the data.
  // Why the data cannot answer, so that the figures rest on priors alone. Empty if they can.
  std::vector<std::string> unanswerable;

  Estimate SamplesPerSecond() const;
};

// The fit, read off around the fastest config of the data. A term that they do not show is absent.
struct Terms {
  Config at;
  std::optional<double> fixed_seconds;   // Of a step on one replica, however small the batch.
  std::optional<double> sample_seconds;  // For each further sample in a large batch.
  std::optional<double> sync_seconds;    // What a step loses to running on sync_replicas,
  int64_t sync_replicas = 1;             // those of the fastest config that has several.
  std::optional<int64_t> knee;           // The smallest batch within 10% of the highest rate.
  bool still_rising = false;             // No knee lies within the data.
};

// The surrogate by itself: what configs that were never run would do.
class Forecaster {
 public:
  // Throws InputError unless one of the results is ok. They must all have the same knobs.
  explicit Forecaster(std::vector<Measurement> results);

  // The knobs of the data, and those that are 1 where a table leaves them out.
  std::vector<std::string> Knobs() const;

  // Knobs that `config` leaves open are taken from `like`.
  Config Complete(const Config& config, const Config& like) const;

  std::vector<Prediction> Predict(const std::vector<Config>& configs) const;
  Terms Describe() const;
  std::optional<double> LeaveOneOut() const;

 private:
  void Qualify(Prediction& prediction) const;
  double StepSeconds(Config config, const Config& changes) const;

  std::vector<Measurement> results_;
  Space ran_;
  Config fastest_;
  Encoding encoding_;
  StepModel steps_;
  MemoryModel memory_;
};

}  // namespace autotune
