#include "probes/steps/repeats.h"

#include <algorithm>
#include <set>

namespace autotune {
namespace {

// Data may have equal samples of their own, which then meet within a source as often as across two.
// Sources repeat each other if they share far more than that explains, or run in step.
bool YieldTheSame(const std::vector<std::vector<int64_t>>& sources) {
  constexpr size_t kBeyondChance = 8;
  constexpr size_t kFarMore = 3;
  if (sources.size() < 2) return false;
  std::set<int64_t> all;
  size_t distinct = 0;
  size_t within = 0;
  bool run_in_step = true;
  for (const std::vector<int64_t>& marks : sources) {
    const std::set<int64_t> own(marks.begin(), marks.end());
    all.insert(own.begin(), own.end());
    distinct += own.size();
    within += marks.size() - own.size();
    const auto [mine, others] = std::ranges::mismatch(marks, sources.front());
    run_in_step &= mine == marks.end() || others == sources.front().end();
  }
  const size_t across = distinct - all.size();
  if (across < kBeyondChance) return false;
  return across > kFarMore * (sources.size() - 1) * within || (run_in_step && distinct > within);
}

}  // namespace

void Repeats::Add(int64_t rank, const protocol::Samples& samples) {
  Marks& marks = marks_[rank][samples.worker];
  marks.insert(marks.end(), samples.marks.begin(), samples.marks.end());
}

int64_t Repeats::CopiesByWorkers() const {
  std::vector<Marks> workers;
  if (!marks_.empty()) {
    for (const auto& [worker, marks] : marks_.begin()->second) workers.push_back(marks);
  }
  return YieldTheSame(workers) ? std::ssize(workers) : 1;
}

int64_t Repeats::CopiesByRanks() const {
  std::vector<Marks> ranks;
  ranks.reserve(marks_.size());
  for (const auto& [rank, workers] : marks_) ranks.push_back(workers.begin()->second);
  return YieldTheSame(ranks) ? std::ssize(ranks) : 1;
}

}  // namespace autotune
