#include "probes/system/process/memory_watch.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <string>
#include <utility>

#include "base/read_file.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

// Batches on their way from a worker are in files that nobody has mapped yet.
void AddOpenSharedMemory(pid_t pid, std::map<ino_t, double>& bytes) {
  for (const OpenFile& file : OpenFiles(pid)) {
    const std::string& target = file.path.native();
    struct stat status = {};
    if (target.starts_with("/dev/shm/") && target.ends_with(" (deleted)") &&
        stat(file.descriptor.c_str(), &status) == 0) {
      bytes[status.st_ino] = 512 * static_cast<double>(status.st_blocks);
    }
  }
}

// Unlike the wall clock, this stands still while a busy host runs something else.
double ThreadCpuSeconds() {
  timespec used = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

}  // namespace

double ProcBytes(std::string_view text, std::string_view field) {
  const size_t start = text.find(field);
  if (start == std::string_view::npos) return 0;
  const std::string rest(text.substr(start + field.size(), 32));
  return 1024 * static_cast<double>(std::strtoll(rest.c_str(), nullptr, 10));
}

void MemoryWatch::List(double now) {
  const std::vector<pid_t> earlier = std::exchange(listed_, descendants_.List());
  next_listing_ = now + std::min(now / 4, 0.1);
  if (!forks_) {
    counted_ = listed_;
    return;
  }
  // Between vfork and exec a process shows all its parent's memory, so it counts when seen again.
  std::vector<pid_t> lasting;
  std::ranges::set_intersection(earlier, listed_, std::back_inserter(lasting));
  if (lasting != counted_) next_sharing_ = next_open_files_ = now;
  counted_ = lasting;
  // Each takes at most a hundredth of a core. The first walks the page tables, so it may be due
  // only once in a short probe, and before the loader's queue has filled.
  const auto when_due = [&](double& due, void (MemoryWatch::*measure)()) {
    if (now < due) return;
    const double before = ThreadCpuSeconds();
    (this->*measure)();
    due = now + std::max(0.3, 100 * (ThreadCpuSeconds() - before));
  };
  when_due(next_sharing_, &MemoryWatch::MeasureSharing);
  when_due(next_open_files_, &MemoryWatch::MeasureOpenFiles);
}

void MemoryWatch::MeasureSharing() {
  others_share_.clear();
  mapped_shared_ = inherited_ = 0;
  for (const pid_t pid : counted_) {
    const std::string pages = ReadIfPresent(fmt::format("/proc/{}/smaps_rollup", pid));
    const double anonymous = ProcBytes(pages, "Anonymous:");
    double own = ProcBytes(pages, "Pss_Anon:");
    if (own == 0 && anonymous > 0) {  // Before Linux 5.3.
      own = anonymous * ProcBytes(pages, "Pss:") / ProcBytes(pages, "Rss:");
    }
    others_share_[pid] = anonymous - own;
    inherited_ += anonymous - own;
    mapped_shared_ += ProcBytes(pages, "Pss_Shmem:");
  }
}

void MemoryWatch::MeasureOpenFiles() {
  std::map<ino_t, double> open_files;
  for (const pid_t pid : counted_) AddOpenSharedMemory(pid, open_files);
  open_shared_ = 0;
  for (const auto& [inode, bytes] : open_files) open_shared_ += bytes;
}

void MemoryWatch::Update(double now) {
  if (now >= next_listing_) List(now);
  double peaks = 0;  // The kernel's high-water marks catch the spikes between two looks.
  double present = 0;
  double libraries = 0;  // The processes map the same ones.
  for (const pid_t pid : counted_) {
    const std::string status = ReadIfPresent(fmt::format("/proc/{}/status", pid));
    if (status.starts_with(fmt::format("Name:\t{}\n", kGuardName))) continue;  // Autotune's pages.
    const double files = ProcBytes(status, "RssFile:");
    const double not_own =
        files + (forks_ ? others_share_[pid] + ProcBytes(status, "RssShmem:") : 0);
    peaks += std::max(0.0, ProcBytes(status, "VmHWM:") - not_own);
    present += std::max(0.0, ProcBytes(status, "VmRSS:") - not_own);
    libraries = std::max(libraries, files);
  }
  const double shared = std::max(mapped_shared_, open_shared_);
  peak_ = std::max(peak_, peaks + libraries + shared);
  present_ = present + shared;
}

}  // namespace autotune
