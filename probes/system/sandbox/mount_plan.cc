#include "probes/system/sandbox/mount_plan.h"

#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "base/paths.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

struct MountPoint {
  std::string type;
  // Unless the job works there. Looking into an automounter's or a FUSE folder can hang.
  bool is_left_alone = false;
};

std::map<fs::path, MountPoint> MountPoints() {
  std::map<fs::path, MountPoint> points;
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "r"), endmntent);
  while (const mntent* entry = table ? getmntent(table.get()) : nullptr) {
    const std::string type = entry->mnt_type;
    points[entry->mnt_dir] = {
        type, type == "autofs" || type.starts_with("fuse") || hasmntopt(entry, "ro") != nullptr};
  }
  return points;
}

bool IsOurs(const fs::path& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         status.st_gid == getegid();
}

class MountPlanner {
 public:
  explicit MountPlanner(const std::vector<fs::path>& places) : places_(places) {}

  std::vector<Mount> Plan() && {
    Rebuild("/", Entries("/").value_or(std::vector<fs::directory_entry>()));
    // Without root, an overlay cannot write below a folder of another owner. So a further one
    // starts as far above each place as the folders are ours.
    std::set<fs::path> tops;
    for (fs::path top : places_) {
      if (HoldsMounts(top)) continue;
      while (!HoldsMounts(top.parent_path()) && (geteuid() == 0 || IsOurs(top))) {
        if (geteuid() != 0 && !IsOurs(top.parent_path())) break;
        top = top.parent_path();
      }
      if (!overlaid_.contains(top) && !IsWithin(top, "/proc") && !IsWithin(top, "/sys") &&
          !IsWithin(top, "/dev")) {
        tops.insert(top);
      }
    }
    for (const fs::path& top : tops) mounts_.push_back({Mount::kOverlay, top});
    return std::move(mounts_);
  }

 private:
  // An overlay cannot span mount points, so such a folder is put together entry by entry.
  void Rebuild(const fs::path& folder, const std::vector<fs::directory_entry>& entries) {
    if (folder != "/") mounts_.push_back({Mount::kFolder, folder});
    for (const fs::directory_entry& entry : entries) Place(entry);
  }

  void Place(const fs::directory_entry& entry) {
    static const std::set<fs::path> kSystem{"/bin", "/boot", "/etc",  "/lib", "/lib32", "/lib64",
                                            "/run", "/sbin", "/snap", "/sys", "/usr"};
    const fs::path& path = entry.path();
    std::error_code error;
    const bool wanted = std::ranges::any_of(places_, [&](auto& at) { return IsWithin(at, path); });
    const bool left_alone = points_.contains(path) && points_.at(path).is_left_alone;
    const bool link = entry.is_symlink(error);
    if (link || path == "/dev" || path == "/proc") {
      mounts_.push_back({link ? Mount::kLink : Mount::kReal, path});
      return;
    }
    const bool writable = (wanted || !left_alone) && !kSystem.contains(path) &&
                          entry.is_directory(error) && access(path.c_str(), R_OK | X_OK) == 0;
    if (writable && !HoldsMounts(path)) {
      mounts_.push_back({Mount::kOverlay, path});
      overlaid_.insert(path);
    } else if (const auto entries = writable && !left_alone ? Entries(path) : std::nullopt) {
      Rebuild(path, *entries);
    } else {
      mounts_.push_back({Mount::kReadOnly, path});
    }
  }

  // Nothing if there are too many to mount one by one.
  std::optional<std::vector<fs::directory_entry>> Entries(const fs::path& folder) const {
    constexpr size_t kMostMounts = 400;
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      entries.push_back(*entry);
      if (folder != "/" && mounts_.size() + entries.size() > kMostMounts) return std::nullopt;
    }
    return entries;
  }

  bool HoldsMounts(const fs::path& folder) const {
    return folder == "/" || std::ranges::any_of(points_, [&](const auto& point) {
             return point.first != folder && IsWithin(point.first, folder);
           });
  }

  const std::vector<fs::path>& places_;
  std::map<fs::path, MountPoint> points_ = MountPoints();
  std::vector<Mount> mounts_;
  std::set<fs::path> overlaid_;
};

}  // namespace

std::vector<std::string> Mount::BubblewrapArguments() const {
  switch (kind) {
    case kOverlay:
      return {"--overlay-src", path, "--tmp-overlay", path};
    case kReadOnly:
      return {"--ro-bind-try", path, path};
    case kReal:
      return {"--dev-bind-try", path, path};
    case kFolder:
      return {"--dir", path};
    default:
      return {"--symlink", fs::read_symlink(path), path};
  }
}

std::vector<Mount> PlanMounts(const std::vector<fs::path>& places) {
  return MountPlanner(places).Plan();
}

std::vector<Mount> PlanSharedMemory(const std::vector<fs::path>& places) {
  const fs::path top = "/dev/shm";
  if (std::ranges::count(places, top) > 0) return {{Mount::kOverlay, top}};
  std::vector<Mount> mounts;
  std::error_code error;
  for (fs::directory_iterator entry(top, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    std::error_code gone;
    if (std::ranges::any_of(places, [&](auto& place) { return IsWithin(place, path); })) {
      mounts.push_back({Mount::kOverlay, path});
    } else if (access(path.c_str(), R_OK) == 0 &&
               !path.filename().string().starts_with("autotune-")) {
      mounts.push_back({entry->is_directory(gone) ? Mount::kReadOnly : Mount::kReal, path});
    }
  }
  return mounts;
}

Obstacles FindObstacles(const std::vector<fs::path>& places, const fs::path& project) {
  constexpr size_t kMostEntries = 20'000;
  constexpr size_t kMostInFolder = 1000;  // A data set's files need not all be seen.
  constexpr size_t kMostSockets = 100;
  constexpr int kProjectLevels = 4;
  std::deque<std::pair<fs::path, int>> folders{{project, kProjectLevels}};
  for (const fs::path& place : std::set(places.begin(), places.end())) {
    if (place != project) folders.emplace_back(place, 0);
  }
  const std::map<fs::path, MountPoint> points = MountPoints();
  Obstacles found;
  for (size_t seen = 0; !folders.empty() && seen < kMostEntries; folders.pop_front()) {
    const auto [folder, levels] = folders.front();
    const size_t most = seen + kMostInFolder;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end && ++seen < most;
         entry.increment(error)) {
      std::error_code gone;
      const fs::path& path = entry->path();
      if (entry->is_symlink(gone) || points.contains(path)) continue;
      if ((entry->is_socket(gone) || entry->is_fifo(gone)) && found.sockets.size() < kMostSockets)
        found.sockets.push_back(path);
      if (levels == 0 || !entry->is_directory(gone)) continue;
      folders.emplace_back(path, levels - 1);
      const bool is_shared = geteuid() != 0 && !IsOurs(path) && access(path.c_str(), W_OK) == 0;
      if (is_shared && found.shared_folder.empty()) found.shared_folder = path;
    }
  }
  return found;
}

std::string FileSystemOf(const fs::path& folder) {
  std::string type;
  for (const auto& [path, point] : MountPoints()) {
    if (IsWithin(folder, path)) type = point.type;
  }
  return type;
}

}  // namespace autotune
