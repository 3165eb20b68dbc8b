#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"

namespace autotune {

// What a layout is charged for. Where several hosts train on their CPUs, each host is one device.
enum class Charge : uint8_t { kDevices, kNodes };

int64_t Charged(const Config& config, Charge charge);

// Of the good results that are charged least, the fastest. Null if none is good.
const Measurement* LeanestResult(std::span<const Measurement> results, Charge charge);

// The rate at which a config would get as much from each device as `leanest` does.
double IdealRate(const Config& config, const Measurement& leanest, Charge charge);

// The best that was seen on one count of nodes.
struct NodeCost {
  Config config;
  double samples_per_second = 0;
  double speedup = 1;       // Over the first row.
  double efficiency = 1;    // The share of the ideal rate.
  double device_hours = 0;  // For a million samples.

  int64_t nodes() const { return Count(config, knob::kNodes); }
};

// A row for each count, rising; empty unless there are several. `best` stands for its own count.
std::vector<NodeCost> CostsByNodes(const std::vector<Measurement>& results, const Measurement* best,
                                   Charge charge);

}  // namespace autotune
