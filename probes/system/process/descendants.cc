#include "probes/system/process/descendants.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>

#include "base/read_file.h"
#include "base/strings.h"

namespace autotune {
namespace {

std::vector<pid_t> AllProcesses() {
  std::vector<pid_t> pids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto pid = ParseNumber(entry->path().filename().string())) {
      pids.push_back(static_cast<pid_t>(*pid));
    }
  }
  std::ranges::sort(pids);
  return pids;
}

// 0 for a process that is gone.
pid_t ParentOf(pid_t pid) {
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string stat = ReadIfPresent(fmt::format("/proc/{}/stat", pid));
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

}  // namespace

std::vector<pid_t> ChildrenOf(pid_t parent) {
  std::vector<pid_t> pids = AllProcesses();
  std::erase_if(pids, [&](pid_t pid) { return ParentOf(pid) != parent; });
  return pids;
}

std::vector<OpenFile> OpenFiles(pid_t pid) {
  std::vector<OpenFile> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", pid), error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code closed;
    files.push_back({entry->path(), std::filesystem::read_symlink(entry->path(), closed)});
  }
  return files;
}

std::vector<pid_t> Descendants::List() {
  std::vector<pid_t> pids = AllProcesses();
  std::erase_if(under_root_,
                [&](const auto& entry) { return !std::ranges::binary_search(pids, entry.first); });
  std::erase_if(pids, [&](pid_t pid) { return !IsUnderRoot(pid); });
  return pids;
}

bool Descendants::IsUnderRoot(pid_t pid) {
  const auto [known, is_new] = under_root_.try_emplace(pid, false);
  if (is_new && pid != root_) {
    const pid_t parent = ParentOf(pid);
    known->second = parent == root_ || (parent > 0 && IsUnderRoot(parent));
  }
  return known->second;
}

}  // namespace autotune
