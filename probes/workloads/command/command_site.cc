#include "probes/workloads/command/command_site.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "probes/system/hardware/gpu_choice.h"
#include "probes/workloads/command/launch_hints.h"

namespace autotune {
namespace {

// None if it used all that it was shown, or one that it was not.
std::vector<int64_t> PlacesOfGpusUsed(const CommandHistory& history) {
  std::set<int64_t> places;
  for (const GpuReport& report : history.seen.gpu_reports) {
    const std::optional<size_t> place = PlaceOf(report, history.shown);
    if (!place) return {};
    places.insert(static_cast<int64_t>(*place));
  }
  if (places.size() == history.shown.size()) return {};
  return {places.begin(), places.end()};
}

// Other GPUs may be at these places by now. The sizes that were seen serve if NVML tells none.
std::vector<GpuReport> ReportsOfPlaces(const std::vector<int64_t>& places, const Site& site,
                                       const std::vector<GpuReport>& seen) {
  const GpuReport smallest =
      seen.empty() ? GpuReport() : std::ranges::min(seen, {}, &GpuReport::capacity_bytes);
  std::vector<GpuReport> reports;
  for (const int64_t place : places) {
    if (place >= std::ssize(site.shown)) continue;
    reports.push_back({.index = place,
                       .total_bytes = smallest.total_bytes,
                       .capacity_bytes = smallest.capacity_bytes});
  }
  return reports;
}

// `replicas` decides how many GPUs the command can see.
Site SiteWithGpusGiven(const UserCommand& command, const CommonOptions& common,
                       const std::shared_ptr<Cluster>& cluster, GpuUse use,
                       const CommandHistory& history) {
  use.least = GpusNamedIn(common.knobs);
  for (const Placeholder& placeholder : command.Placeholders()) {
    if (!placeholder.today || placeholder.knobs != UserCommand::Words{knob::kReplicas}) continue;
    use.least =
        std::max(*use.least, static_cast<int64_t>(ParseNumber(*placeholder.today).value_or(1)));
  }
  const Site site = ChooseSite(common.host, cluster, history.hardware, use);
  const bool is_known = !site.gpus.empty() && site.gpus.front().memory_bytes > 0;
  return is_known || site.gpus.size() > 1 ? site
                                          : NarrowedTo(history.seen.gpu_reports, site, common.host);
}

}  // namespace

Site SettleSite(UserCommand& command, const CommonOptions& common,
                const std::shared_ptr<Cluster>& cluster, const CommandHistory& history) {
  const Observed& seen = history.seen;
  const bool is_tuned = common.knobs.tuned.has_value();
  const GpuUse use{.problem = seen.device == "cpu" ? "the command trains on the CPU" : ""};
  if (!is_tuned &&
      (command.Mentions(knob::kReplicas) || common.knobs.Named().contains(knob::kReplicas))) {
    Site site = SiteWithGpusGiven(command, common, cluster, use, history);
    command.replicas_choose_gpus = !site.shown.empty();
    return site;
  }

  HostOptions host = common.host;
  if (is_tuned && !command.gpus_used.empty()) host.gpus.reset();
  Site site = ChooseSite(host, cluster, history.hardware, use);
  if (!is_tuned && !cluster) {
    const int64_t gpus = std::ssize(site.shown);
    command.gpus_used = PlacesOfGpusUsed(history);
    command.replicas_choose_gpus = gpus > 1 && Count(seen.knobs, knob::kReplicas) == gpus &&
                                   command.gpus_used.empty() &&
                                   !FixesRankCount({command.arguments, {}, command.directory});
  }
  if (command.gpus_used.empty()) {
    // Most scripts take the first GPU, and other work there would explain that failure.
    if (history.ran_out_of_memory && !cluster) site.shown = IdleFirst(site.shown, 1);
    return NarrowedTo(seen.gpu_reports, site, host);
  }
  site.shown = ArrangedFor(site.shown, command.gpus_used);
  return NarrowedTo(ReportsOfPlaces(command.gpus_used, site, seen.gpu_reports), site, host);
}

}  // namespace autotune
