#include "search/estimate/step_memory.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "search/estimate/sharing.h"

namespace autotune {
namespace {

constexpr int64_t kForEver = std::numeric_limits<int64_t>::max();

struct MemoryChange {
  int64_t time;
  double bytes;
  std::string_view role;
};

// The share of a block that stays on each GPU.
double ShareKept(const std::string& role, const Sharing& sharing, bool is_fused) {
  const auto sharded_from = [&](int64_t stage) {
    return sharing.stage >= stage ? 1 / sharing.replicas : 1;
  };
  if (role == role::kUpdate) return is_fused ? 0 : sharded_from(1);
  if (role == role::kOptimizer) return sharded_from(1);
  // FSDP shards the weights from stage 2 on, and what it gathers takes the place of the casts.
  if (role == role::kGradients || role == role::kWeights) return sharded_from(2);
  return role == role::kCasts && sharing.stage >= 2 ? 0 : 1;
}

std::vector<MemoryChange> ChangesIn(const StepTrace& trace, const Config& config) {
  const Sharing sharing = SharingOf(config, trace.zero_stage);
  const BytesByRole model = ModelBytes(trace);
  const bool is_fused = Text(config, knob::kFused) == "on";
  const bool accumulates = Count(config, knob::kAccumulation) > 1 && trace.micro_steps == 1;
  std::vector<MemoryChange> changes;
  const auto hold = [&](double bytes, std::string_view role, int64_t born, int64_t died) {
    changes.push_back({born, bytes, role});
    changes.push_back({died, -bytes, role});
  };
  int64_t first_gradient = kForEver;
  int64_t end_of_backward = 0;
  for (const TracedBlock& block : trace.blocks) {
    if (block.role == role::kActivations) end_of_backward = std::max(end_of_backward, block.born);
    if (block.role == role::kGradients && block.born > 0)
      first_gradient = std::min(first_gradient, block.born);
    if (accumulates && block.role == role::kGradients) continue;
    hold(static_cast<double>(block.bytes) * ShareKept(block.role, sharing, is_fused), block.role,
         block.born, block.died);
  }
  const double gradients = model.at(role::kGradients);
  if (accumulates)
    hold(gradients * ShareKept(role::kGradients, sharing, is_fused), role::kGradients, 0, kForEver);
  if (sharing.stage >= 2) {
    // FSDP gathers the outer weights, the present layer and the next. As many gradients are whole
    // until they have been scattered.
    const double weights = model.at(role::kWeights);
    const auto some = static_cast<double>(trace.outer_bytes + 2 * trace.layer_bytes);
    const int64_t end = end_of_backward + 1;
    hold(NarrowingOf(model) * (sharing.stage == 3 ? some : weights), kCollectivesRole, 0, end);
    if (first_gradient < end)
      hold(NarrowingOf(model) * some * gradients / weights, kCollectivesRole, first_gradient, end);
  } else if (sharing.replicas > 1 && !trace.has_buckets) {
    hold(gradients, kCollectivesRole, 0, kForEver);
  }
  return changes;
}

}  // namespace

double TotalOf(const BytesByRole& parts) {
  double total = 0;
  for (const auto& [role, bytes] : parts) total += bytes;
  return total;
}

double UnsureShare(const BytesByRole& peak) {
  double unsure = 0;
  for (const char* part : {role::kActivations, kCollectivesRole})
    unsure += peak.contains(part) ? peak.at(part) : 0;
  return unsure > 0 ? unsure / TotalOf(peak) : 0;
}

BytesByRole ModelBytes(const StepTrace& trace) {
  BytesByRole kept{{role::kWeights, 0}, {role::kOptimizer, 0}, {role::kGradients, 0}};
  BytesByRole made{{role::kCasts, 0}};
  for (const TracedBlock& block : trace.blocks)
    (block.born == 0 ? kept : made)[block.role] += static_cast<double>(block.bytes);
  for (const auto& [role, bytes] : made) kept[role] = std::max(kept[role], bytes);
  return kept;
}

double NarrowingOf(const BytesByRole& model) {
  return model.at(role::kCasts) > model.at(role::kWeights) / 4 ? 0.5 : 1;
}

BytesByRole PeakOf(const StepTrace& trace, const Config& config) {
  std::vector<MemoryChange> changes = ChangesIn(trace, config);
  std::ranges::sort(changes, {}, [](const MemoryChange& c) { return std::pair(c.time, c.bytes); });
  double held = 0;
  double most = 0;
  size_t changes_to_peak = 0;
  for (size_t i = 0; i < changes.size(); ++i) {
    held += changes[i].bytes;
    if (held <= most) continue;
    most = held;
    changes_to_peak = i + 1;
  }
  BytesByRole parts;
  for (size_t i = 0; i < changes_to_peak; ++i)
    parts[std::string(changes[i].role)] += changes[i].bytes;
  std::erase_if(parts, [](const auto& part) { return part.second < 1; });
  return parts;
}

}  // namespace autotune
