#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "probes/steps/protocol.h"

namespace autotune {

// Finds loader workers and ranks that yield the same samples, by the marks of their first ones.
class Repeats {
 public:
  void Add(int64_t rank, const protocol::Samples& samples);

  // How often each sample comes for that reason. It is 1 where they yield different samples.
  int64_t CopiesByWorkers() const;
  int64_t CopiesByRanks() const;

 private:
  using Marks = std::vector<int64_t>;

  std::map<int64_t, std::map<int64_t, Marks>> marks_;  // By rank, and then by worker.
};

}  // namespace autotune
