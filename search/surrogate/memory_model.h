#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "search/domain/measurement.h"
#include "search/surrogate/features.h"

namespace autotune {

class Regression;

struct MemoryEstimate {
  double log_bytes = 0;  // In an arbitrary unit where no peak was measured.
  double deviation = 0;  // With the noise of a measurement.
  double chance_ok = 1;  // That it neither runs out of memory nor fails in another way.
};

// Predicts peak memory, and the chance that a probe succeeds.
//
// A failure of unknown cause is blamed on memory as far as the fit finds that plausible; the rest
// teaches where runs crash. Without a known limit, the limit is learnt too.
class MemoryModel {
 public:
  MemoryModel(const Encoding& encoding, std::span<const Measurement> results,
              std::optional<double> limit_bytes);

  std::vector<MemoryEstimate> At(std::span<const Point> points) const;
  bool has_peaks() const { return has_peaks_; }

 private:
  struct Edge;

  bool has_peaks_ = false;
  std::shared_ptr<const Regression> regression_;
  std::shared_ptr<const Edge> edge_;
};

}  // namespace autotune
