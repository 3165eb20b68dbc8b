#include <algorithm>
#include <iterator>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/workloads/common/host_problems.h"
#include "search/analysis/node_costs.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

void FindAccidents(const Cluster& cluster, Findings& findings) {
  // Those that never answered are among the job's warnings.
  const auto told = std::ranges::count(findings, "host_lost", &Finding::kind);
  std::transform(cluster.losses().begin() + told, cluster.losses().end(),
                 std::back_inserter(findings), LossFinding);
  if (cluster.accidents().empty()) return;
  findings.push_back(
      {"probe_repeated",
       fmt::format("{} failed once and ran when tried again. The first time, {}. A long run "
                   "would not have survived that; checkpoint often.",
                   Plural(cluster.accidents().size(), "probe"), cluster.accidents().front())});
}

void FindUnevenHosts(const Evidence& evidence, Findings& findings) {
  constexpr double kUneven = 1.3;
  const auto mixed = std::ranges::find_if(evidence.probes, [](const Measurement& probe) {
    return !probe.observed.torch_by_host.empty();
  });
  if (mixed != evidence.probes.end()) {
    findings.push_back(
        {"hosts_differ", fmt::format("The command's PyTorch differs: {}. Install the same on each.",
                                     mixed->observed.torch_by_host)});
  }
  const Measurement* run = evidence.FastestAcrossNodes();
  if (run == nullptr || run->observed.slowest_rank_ratio < kUneven) return;
  findings.push_back(
      {"slow_rank",
       fmt::format("Rank {} on {} computes {} times as long as the others, which wait for it. Look "
                   "at what else runs there, or ask for another host.",
                   run->observed.slowest_rank.value_or(0), run->observed.slowest_host,
                   run->observed.slowest_rank_ratio.value_or(0))});
}

void FindWhetherNodesPay(const Evidence& evidence, Findings& findings) {
  constexpr double kWorthwhile = 1.1;
  const std::vector<NodeCost>& rows = evidence.scaling.nodes;
  if (rows.empty()) return;
  const NodeCost& fewest = rows.front();
  const NodeCost& most =
      *std::ranges::max_element(rows.begin() + 1, rows.end(), {}, &NodeCost::speedup);
  findings.push_back(
      {most.speedup >= kWorthwhile ? "nodes_pay" : "nodes_do_not_pay",
       fmt::format("More nodes {}: the best seen on {} runs at {:.2f}x the speed of the best on "
                   "{}, and a sample costs {:.2f}x as much.",
                   most.speedup >= kWorthwhile ? "pay" : "do not pay", most.nodes(), most.speedup,
                   fewest.nodes(), most.device_hours / fewest.device_hours)});
}

void FindInefficient(const Evidence& evidence, Findings& findings) {
  const Measurement* best = evidence.best();
  if (best == nullptr || !evidence.job.objective.min_efficiency) return;
  const std::vector<Measurement> eligible = evidence.Eligible();
  if (eligible.empty()) return;
  const Objective& objective = evidence.job.objective;
  const Measurement& fastest = *Fastest(eligible);
  const double efficiency =
      WorkRate(fastest) /
      objective.IdealRate(fastest.config, objective.Leanest(RatedAsMeasured(eligible)));
  if (efficiency >= *evidence.job.objective.min_efficiency) return;
  findings.push_back({"below_min_efficiency",
                      fmt::format("With {} it runs at {} samples/s, but scales at "
                                  "{:.0f}%, below --min-efficiency {:.0f}%.",
                                  ToString(Difference(fastest.config, best->config)),
                                  FormatNumber(fastest.samples_per_second), 100 * efficiency,
                                  100 * *evidence.job.objective.min_efficiency)});
}

}  // namespace

void FindOnCluster(const Evidence& evidence, Findings& findings) {
  if (evidence.job.site.cluster) {
    FindAccidents(*evidence.job.site.cluster, findings);
    FindUnevenHosts(evidence, findings);
  }
  FindWhetherNodesPay(evidence, findings);
  FindInefficient(evidence, findings);
}

}  // namespace autotune
