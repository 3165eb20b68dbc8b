#pragma once

#include <filesystem>
#include <optional>

namespace autotune {

// What a container or a scheduler lets this process use. Absent where it sets no limit.
struct Grant {
  std::optional<double> cpus;
  std::optional<double> memory_bytes;
  std::optional<double> free_bytes;
};

// The tightest limits of this process's cgroups and their ancestors, in version 1 or 2.
// `root` is where the file system starts.
Grant CgroupGrant(const std::filesystem::path& root);

// The share of this node in the surrounding Slurm allocation.
Grant SlurmGrant();

// Until that allocation ends. Nothing outside one, or if it has no limit.
std::optional<double> SlurmSecondsLeft();

}  // namespace autotune
