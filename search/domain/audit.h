#pragma once

#include <cstdint>
#include <vector>

namespace autotune {

// What a run trained on, learned and saved, when it was given the same random numbers as the runs
// that it is to be compared with.

struct AuditedSample {
  int64_t dataset = 0;  // Data sets are numbered as they are first read.
  int64_t epoch = 0;
  int64_t index = 0;
  int64_t mark = 0;  // A hash of what was loaded.
};

template <typename Visitor>
void Fields(Visitor& v, AuditedSample& sample) {
  v.Required("dataset", sample.dataset);
  v.Required("epoch", sample.epoch);
  v.Required("index", sample.index);
  v.Required("mark", sample.mark);
}

// Each list has all elements of all weights, summed into a few bins.
struct AuditedUpdate {
  std::vector<double> gradient;
  std::vector<double> change;
};

template <typename Visitor>
void Fields(Visitor& v, AuditedUpdate& update) {
  v.Required("gradient", update.gradient);
  v.Required("change", update.change);
}

struct Audit {
  std::vector<AuditedSample> samples;
  // For each batch, a number from each of its worker's generators that the data set uses.
  std::vector<int64_t> draws;
  std::vector<AuditedUpdate> updates;
  std::vector<int64_t> saved;  // For each file, a hash of its tensors' names and shapes.
};

template <typename Visitor>
void Fields(Visitor& v, Audit& audit) {
  v.IfSet("samples", audit.samples);
  v.IfSet("draws", audit.draws);
  v.IfSet("updates", audit.updates);
  v.IfSet("saved", audit.saved);
}

}  // namespace autotune
