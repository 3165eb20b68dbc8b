#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <string>

#include "base/humanize.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/hardware.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

Check CheckGpuHealth(const Preflight& preflight) {
  constexpr double kIdleTenant = 0.1;  // Of the memory: a display, or a context that does nothing.
  if (!preflight.lack.empty()) return Skipped(kLacking);
  if (preflight.health.empty()) return Skipped("the job uses no GPU");
  Check check;
  std::set<std::string> unread;
  for (size_t i = 0; i < preflight.health.size(); ++i) {
    const GpuHealth& health = preflight.health[i];
    const Gpu& gpu = preflight.gpus[i];
    if (health.tenants > 0) {
      const double taken = gpu.memory_bytes - gpu.free_bytes;
      check.Add(taken < kIdleTenant * gpu.memory_bytes ? Grade::kWarn : Grade::kFail,
                fmt::format("GPU {} has {} holding {}; end them, or ask for the GPU exclusively.",
                            gpu.id, Plural(*health.tenants, "other tenant"), FormatBytes(taken)));
    }
    if (!health.throttled_by.empty()) {
      check.Add(Grade::kWarn,
                fmt::format("GPU {} is throttled by {}; have its cooling and supply looked at.",
                            gpu.id, fmt::join(health.throttled_by, " and ")));
    }
    if (health.uncorrected_errors > 0) {
      check.Add(
          Grade::kFail,
          fmt::format("GPU {} has had {} since its driver was loaded; use another, and report it.",
                      gpu.id, Plural(*health.uncorrected_errors, "uncorrected ECC error")));
    }
    if (!health.tenants) unread.insert("tenants");
    if (!health.reports_throttling) unread.insert("throttling");
    if (!health.uncorrected_errors) unread.insert("ECC errors");
  }
  if (check.message.empty() && unread.size() == 3) return Skipped("the driver reports none of it");
  if (check.message.empty()) check.message = "No other tenant, throttling or ECC error was seen.";
  return unread.empty() ? check
                        : check.Add(Grade::kPass, fmt::format("The driver does not report {}.",
                                                              fmt::join(unread, " or ")));
}

}  // namespace autotune
