#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/ranks/cluster/host.h"
#include "probes/system/hardware/hardware.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/observed.h"
#include "search/domain/parallelism.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

Check CheckSharedMemory(const Preflight& preflight) {
  constexpr const char* kRemedy =
      "Lower workers or prefetch, or enlarge /dev/shm (docker run --shm-size).";
  const std::vector<Host> hosts =
      preflight.cluster ? preflight.cluster->hosts() : std::vector<Host>();
  const double room =
      hosts.empty() ? FreeSharedMemory()
                    : std::ranges::min(hosts, {}, &Host::shared_memory_bytes).shared_memory_bytes;
  const std::string failure = preflight.soak ? preflight.soak->result.message : "";
  if (failure.find("shared memory") != std::string::npos ||
      failure.find("</torch_") != std::string::npos) {
    return {Grade::kFail,
            fmt::format("The loader ran out of shared memory, of which {} is free. {}",
                        FormatBytes(room), kRemedy)};
  }
  if (!preflight.soak) return Skipped(preflight.no_soak);
  if (!preflight.job->traits().is_users_program)
    return Skipped("a built-in workload passes no batches between processes");
  const Config config = preflight.RealConfig();
  const int64_t workers = Count(config, knob::kWorkers, 0);
  const int64_t batch_bytes = preflight.Seen(&Observed::batch_bytes);
  if (workers == 0 || batch_bytes == 0) return Skipped("no DataLoader with workers was seen");

  // Beside those loaded ahead, the one that is being trained on.
  const int64_t batches = PerNode(Count(config, knob::kReplicas), config) *
                          (workers * Count(config, knob::kPrefetch, 2) + 1);
  const double need = static_cast<double>(batches) * static_cast<double>(batch_bytes);

  Check check{Grade::kPass,
              fmt::format("{} batches in flight take up to {}, and /dev/shm has {} free.", batches,
                          FormatBytes(need), FormatBytes(room))};
  // An evaluation's loader may hold as much again.
  return 2 * need <= room ? check : check.Add(need <= room ? Grade::kWarn : Grade::kFail, kRemedy);
}

}  // namespace autotune
