#include "probes/system/hardware/grants.h"

#include <algorithm>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

void Tighten(std::optional<double>& limit, std::optional<double> other) {
  if (other) limit = std::min(limit.value_or(*other), *other);
}

// Nothing for "max", -1, 0 and a missing file: each means that there is no limit.
std::optional<double> Positive(std::string_view text) {
  const auto number = ParseNumber(Trim(text));
  return number && *number > 0 ? number : std::nullopt;
}

double Statistic(const fs::path& folder, const std::string& name) {
  for (const std::string& line : Split(ReadIfPresent(folder / "memory.stat"), '\n')) {
    if (line.starts_with(name + ' ')) return Positive(line.substr(name.size())).value_or(0);
  }
  return 0;
}

void ReadLimits(const fs::path& folder, bool unified, Grant& grant) {
  const auto number = [&](const char* file) { return Positive(ReadIfPresent(folder / file)); };
  const std::vector<std::string> words = Split(ReadIfPresent(folder / "cpu.max"), ' ');
  const auto quota = unified ? Positive(words.front()) : number("cpu.cfs_quota_us");
  const auto period = unified ? Positive(words.back()) : number("cpu.cfs_period_us");
  if (quota && period) Tighten(grant.cpus, *quota / *period);

  auto limit = number(unified ? "memory.max" : "memory.limit_in_bytes");
  Tighten(limit, number("memory.high"));
  if (!limit) return;
  // The kernel drops cached files before it kills.
  const std::string prefix = unified ? "" : "total_";
  const double used = number(unified ? "memory.current" : "memory.usage_in_bytes").value_or(0) -
                      Statistic(folder, prefix + "inactive_file") -
                      Statistic(folder, prefix + "active_file");
  Tighten(grant.memory_bytes, limit);
  Tighten(grant.free_bytes, std::clamp(*limit - used, 0.0, *limit));
}

// This process's group in the hierarchy that is mounted with these options.
std::optional<fs::path> OwnGroup(const std::string& memberships, bool unified,
                                 const std::vector<std::string>& mount_options) {
  for (const std::string& line : Split(memberships, '\n')) {  // "4:cpu,cpuacct:/path"
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controller = Split(line.substr(first + 1, second - first - 1), ',').front();
    if (unified ? controller.empty() : std::ranges::count(mount_options, controller) > 0) {
      return line.substr(second + 1);
    }
  }
  return std::nullopt;
}

}  // namespace

Grant CgroupGrant(const fs::path& root) {
  Grant grant;
  const std::string memberships = ReadIfPresent(root / "proc/self/cgroup");
  for (const std::string& line : Split(ReadIfPresent(root / "proc/self/mountinfo"), '\n')) {
    // "id parent device group mount-point ... - type source options"
    const std::vector<std::string> fields = Split(line, ' ');
    if (fields.size() < 10 || !fields[fields.size() - 3].starts_with("cgroup")) continue;
    const bool unified = fields[fields.size() - 3] == "cgroup2";
    const auto group = OwnGroup(memberships, unified, Split(fields.back(), ','));
    if (!group) continue;
    fs::path folder = root / fs::path(fields[4]).relative_path();
    ReadLimits(folder, unified, grant);
    for (const fs::path& part : group->lexically_relative(fields[3])) {
      if (part == "..") break;
      folder /= part;
      ReadLimits(folder, unified, grant);
    }
  }
  return grant;
}

Grant SlurmGrant() {
  constexpr double kMebibyte = 1 << 20;
  Grant grant;
  Tighten(grant.cpus, Positive(Environment("SLURM_CPUS_ON_NODE")));
  // A batch script has the node's whole share; a task that srun started has only its own.
  if (!Environment("SLURM_STEP_ID").empty() || !grant.cpus) {
    Tighten(grant.cpus, Positive(Environment("SLURM_CPUS_PER_TASK")));
  }
  if (const auto per_node = Positive(Environment("SLURM_MEM_PER_NODE"))) {
    grant.memory_bytes = *per_node * kMebibyte;
  } else if (const auto per_cpu = Positive(Environment("SLURM_MEM_PER_CPU"));
             per_cpu && grant.cpus) {
    grant.memory_bytes = *per_cpu * *grant.cpus * kMebibyte;
  }
  return grant;
}

std::optional<double> SlurmSecondsLeft() {
  constexpr double kAnswerSeconds = 10;
  if (const auto end = Positive(Environment("SLURM_JOB_END_TIME"))) {
    return std::max(0.0, *end - static_cast<double>(std::time(nullptr)));
  }
  const std::string job = Environment("SLURM_JOB_ID");
  if (job.empty()) return std::nullopt;
  // Before Slurm 23.02 only the controller knows: [days-][hours:]minutes:seconds, or a word.
  const Captured answer =
      Capture({{"squeue", "--noheader", "--jobs=" + job, "--format=%L"}}, kAnswerSeconds);
  std::string left = Split(answer.output, '\n').front();
  std::ranges::replace(left, '-', ':');
  std::vector<std::string> parts = Split(left, ':');
  double seconds = 0;
  for (const double unit : {1, 60, 3600, 86400}) {
    if (parts.empty()) break;
    const auto count = ParseNumber(parts.back());
    if (!count || !answer.succeeded) return std::nullopt;
    seconds += unit * *count;
    parts.pop_back();
  }
  return seconds;
}

}  // namespace autotune
