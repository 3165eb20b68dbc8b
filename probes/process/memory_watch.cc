#include "probes/process/memory_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "probes/files.h"

namespace autotune {

double ProcBytes(std::string_view text, std::string_view field) {
  const size_t start = text.find(field);
  if (start == std::string_view::npos) return 0;
  const std::string rest(text.substr(start + field.size(), 32));
  return 1024 * static_cast<double>(std::strtoll(rest.c_str(), nullptr, 10));
}

double MemoryWatch::Update(double now) {
  if (now >= next_listing_) {
    pids_ = descendants_.List();
    next_listing_ = now + std::min(now / 4, 0.1);
  }
  // The kernel's high-water marks catch the spikes between two looks.
  double high_water = 0;
  double files = 0;
  double most_files = 0;
  for (const pid_t pid : pids_) {
    const std::string status = ReadIfPresent(fmt::format("/proc/{}/status", pid));
    high_water += ProcBytes(status, "VmHWM:");
    files += ProcBytes(status, "RssFile:");
    most_files = std::max(most_files, ProcBytes(status, "RssFile:"));
  }
  // The processes map the same libraries.
  peak_ = std::max(peak_, high_water - files + most_files);
  return peak_;
}

}  // namespace autotune
