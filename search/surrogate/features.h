#pragma once

#include <span>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/knob_table.h"
#include "search/domain/measurement.h"
#include "search/domain/quantity.h"
#include "search/domain/value.h"
#include "search/space/space.h"

namespace autotune {

// A config as the formulas and the kernel see it.
struct Point {
  double batch = 1;
  double accumulation = 1;
  double replicas = 1;
  double nodes = 1;
  double threads = 1;
  double workers = 0;
  double tensor_parallel = 1;
  double pipeline_parallel = 1;
  double zero_stage = 0;  // The sharded strategy is stage 1.
  bool overlaps_sync = true;
  bool has_server = false;
  bool recomputes = false;
  bool restarts_workers = false;  // For each epoch.
  PerQuantity expected{};         // What is known beforehand of its categorical values.
  std::vector<double> coordinates;

  double samples() const { return batch * accumulation * replicas; }
  double model_shards() const { return tensor_parallel * pipeline_parallel; }
  double devices_per_node() const;
};

// One knob's coordinate. A numeric one is in units of the distance over which effects change.
struct Axis {
  std::string name;
  bool numeric = false;
  bool varies = false;
  bool has_formula = false;
  PerQuantity effect{};  // How far it may move each quantity beyond what the formulas say.
};

// What the priors are scaled by. None of it comes from results that have not been probed.
struct Scales {
  double typical_batch = 1;  // Per device.
  double largest_batch = 1;
  // About fills a device's memory. A range is usually drawn up to there; but the divisors of a
  // fixed global batch run far beyond it.
  double full_batch = 1;
  // A model is spread over devices because one cannot hold it. This is about how much one can:
  // midway between all of it and a typical shard.
  double model_share = 1;
  bool on_cpu = false;
  bool has_workers = false;
  bool has_epochs = false;  // A change of epoch was seen.
};

class Encoding {
 public:
  explicit Encoding(const Space& space);

  // The config may have values that the space lacks.
  Point Encode(const Config& config) const;
  const std::vector<Axis>& axes() const { return axes_; }
  Scales ScalesFor(std::span<const Measurement> seen) const;

 private:
  struct Ruler {
    std::vector<Value> levels;
    const Knob* row = nullptr;
    bool logarithmic = false;
    double shift = 0;
    double centre = 0;
    double length = 1;

    double Stretch(double number) const;
  };

  double Coordinate(size_t axis, const Value& value) const;

  std::vector<Axis> axes_;
  std::vector<Ruler> rulers_;
  Scales scales_;
};

}  // namespace autotune
