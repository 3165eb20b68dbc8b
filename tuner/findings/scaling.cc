#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "search/analysis/scaling.h"
#include "search/domain/measurement.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

constexpr double kPoorEfficiency = 0.7;
constexpr double kBeyondLinear = 1.1;

bool FindSuperlinear(const std::vector<ScalingRow>& table, Findings& findings) {
  const auto excess = [](const ScalingRow& fewer, const ScalingRow& more) {
    return more.efficiency / fewer.efficiency;
  };
  // Uneven steps are usual, as from one node to two. It takes a row that beats one replica's pace.
  const ScalingRow& most = *std::ranges::max_element(table, {}, &ScalingRow::efficiency);
  if (!table.front().measured || most.efficiency <= kBeyondLinear) return false;
  const ScalingRow* from = &table.front();
  for (const ScalingRow& row : table) {
    if (row.replicas() < most.replicas() && excess(row, most) > excess(*from, most)) from = &row;
  }
  findings.push_back(
      {"superlinear_scaling",
       fmt::format(
           "{} replicas are {:.1f}x as fast as one{}, which is more than they can add. Doubt the "
           "measurement: warm-up, a cold cache or other work may have slowed the smaller runs. "
           "Time them again with `autotune measure --rounds 5`.",
           most.replicas(), most.speedup,
           from->replicas() > 1 ? fmt::format(" and {:.1f}x as fast as {}",
                                              most.speedup / from->speedup, from->replicas())
                                : "")});
  return true;
}

std::string ScalingCause(const ScalingRow& row, const Evidence& evidence) {
  const auto run = std::ranges::find(evidence.probes, row.config, &Measurement::config);
  if (run == evidence.probes.end() || !run->sync_seconds) {
    return "The likely cause is gradient sync or input that cannot keep up. More samples between "
           "syncs, or fewer replicas, waste less.";
  }
  const double sync = *run->sync_seconds / run->step_seconds;
  const double input = run->input_seconds.value_or(0) / run->step_seconds;
  if (std::max(sync, input) < (1 - row.efficiency) / 3) {
    return fmt::format(
        "Only {:.0f}% of the step is sync, so the replicas slow each other's compute, or each has "
        "too small a batch. Fewer replicas waste less.",
        100 * sync);
  }
  return sync >= input
             ? fmt::format(
                   "{:.0f}% of the step is gradient sync. More samples between syncs, or fewer "
                   "replicas, waste less.",
                   100 * sync)
             : fmt::format(
                   "{:.0f}% of the step waits for input, which needs more CPUs or faster storage.",
                   100 * input);
}

}  // namespace

void FindScaling(const Evidence& evidence, Findings& findings) {
  const auto& [weak, strong, nodes] = evidence.scaling;
  const auto is_measured = [](const auto& table) {
    return !table.empty() && table.front().measured;
  };
  // Under a fixed global batch, the strong table is the user's own case.
  const bool by_strong =
      weak.empty() || (is_measured(strong) &&
                       (!is_measured(weak) || evidence.job.objective.batch_limits.global_batch));
  const std::vector<ScalingRow>& table = by_strong ? strong : weak;
  if (table.empty() || FindSuperlinear(table, findings)) return;
  const ScalingRow& last = table.back();
  if (last.efficiency >= kPoorEfficiency) return;
  findings.push_back(
      {"poor_scaling",
       fmt::format("{} replicas give {:.1f}x of {} ({:.0f}%), with the same {}{}. {}",
                   last.replicas(), last.speedup, last.replicas(), 100 * last.efficiency,
                   by_strong ? "global batch" : "batch on each",
                   table.front().measured ? "" : ", against an estimate for one",
                   ScalingCause(last, evidence))});
}

}  // namespace autotune
