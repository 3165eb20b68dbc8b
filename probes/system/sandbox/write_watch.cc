#include "probes/system/sandbox/write_watch.h"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>

#include "base/paths.h"
#include "base/read_file.h"
#include "base/stopwatch.h"
#include "probes/system/sandbox/sandbox.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

double BytesBelow(const fs::path& folder) {
  double bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    struct stat status = {};
    if (lstat(entry->path().c_str(), &status) == 0)
      bytes += 512 * static_cast<double>(status.st_blocks);
  }
  return bytes;
}

}  // namespace

WriteWatch::WriteWatch(pid_t root, const fs::path& scratch)
    : descendants_(root), copies_(fs::canonical(scratch) / kCopiesName) {}

std::optional<fs::path> WriteWatch::Holder() {
  std::error_code absent;
  if (fs::exists(copies_, absent)) return copies_;
  // bubblewrap keeps the overlays' writes on the tmpfs that is the root within.
  for (const pid_t pid : descendants_.List()) {
    fs::path root = fmt::format("/proc/{}/root", pid);
    if (!fs::equivalent(root, "/", absent) && !absent) return root;
  }
  return std::nullopt;
}

void WriteWatch::NoteLargestOpenFile() {
  for (const pid_t pid : descendants_.List()) {
    for (const OpenFile& file : OpenFiles(pid)) {
      const bool is_copy = IsWithin(file.path, copies_);
      const bool is_elsewhere =
          IsWithin(file.path, "/dev") || (!is_copy && IsWithin(file.path, copies_.parent_path()));
      // The link in /proc has the permissions with which the file was opened.
      std::error_code closed;
      const fs::perms opened = fs::symlink_status(file.descriptor, closed).permissions();
      if (is_elsewhere || (opened & fs::perms::owner_write) == fs::perms::none) continue;
      const double bytes = FileBytes(file.descriptor);
      if (bytes <= largest_bytes_) continue;
      largest_bytes_ = bytes;
      writes_.largest_file = is_copy ? "/" / file.path.lexically_relative(copies_) : file.path;
    }
  }
}

const SandboxWrites& WriteWatch::Update(double now) {
  constexpr double kNotable = 1 << 20;
  if (now < next_look_) return writes_;
  const Stopwatch cost;
  struct statfs system = {};
  if (!holder_ || statfs(holder_->c_str(), &system) != 0) {
    holder_ = Holder();
  } else {
    const auto block = static_cast<double>(system.f_bsize);
    const double before = writes_.bytes;
    writes_.is_in_memory = system.f_type == TMPFS_MAGIC;
    writes_.free_bytes = block * static_cast<double>(system.f_bavail);
    if (holder_ == copies_) {
      writes_.bytes = BytesBelow(copies_);
    } else if (writes_.is_in_memory) {
      writes_.bytes = block * static_cast<double>(system.f_blocks - system.f_bfree);
    }
    if (writes_.bytes > before + kNotable) NoteLargestOpenFile();
  }
  // A look should take little of the time, and yet a fast writer must not get far ahead.
  next_look_ = now + std::min(100 * cost.Seconds(), std::max(0.1, 10 * cost.Seconds()));
  return writes_;
}

}  // namespace autotune
