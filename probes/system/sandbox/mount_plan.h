#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace autotune {

// One thing in the sandbox's file system, at the same path as outside.
struct Mount {
  enum Kind : uint8_t {
    kOverlay,  // What is written is thrown away.
    kReadOnly,
    kReal,
    kFolder,  // An empty one, for the mounts that follow.
    kLink,
  };

  Kind kind;
  std::filesystem::path path;

  std::vector<std::string> BubblewrapArguments() const;
};

// The whole file system, in the order of mounting. It is writable at the `places`, which must be
// real folders, and wherever else an overlay can be had outside the system's own folders.
std::vector<Mount> PlanMounts(const std::vector<std::filesystem::path>& places);

// What to mount in an empty /dev/shm so that it has what the real one has now. Segments stay
// shared, which is what they are for, unless the job keeps its own files among them.
std::vector<Mount> PlanSharedMemory(const std::vector<std::filesystem::path>& places);

// Its type, such as "lustre".
std::string FileSystemOf(const std::filesystem::path& folder);

// What an overlay would get wrong in the first levels below some folders.
struct Obstacles {
  std::vector<std::filesystem::path> sockets;  // Pipes too. Through an overlay they lead nowhere.
  // A folder that we may write to, but which has another owner or group. Without root, an overlay
  // cannot. It is "" if there is none.
  std::filesystem::path shared_folder;
};

Obstacles FindObstacles(const std::vector<std::filesystem::path>& places,
                        const std::filesystem::path& project);

}  // namespace autotune
