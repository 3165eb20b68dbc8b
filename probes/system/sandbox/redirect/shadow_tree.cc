#include "probes/system/sandbox/redirect/shadow_tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ranges>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/file_descriptor.h"
#include "base/read_file.h"
#include "probes/system/sandbox/redirect/refuse_call.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;
using Layer = ShadowTree::Layer;

constexpr std::string_view kSharedMemory = "/dev/shm";

bool IsBelow(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// 0 if it is not there.
mode_t ModeOf(const std::string& host) {
  struct stat status = {};
  return lstat(host.empty() ? "/" : host.c_str(), &status) == 0 ? status.st_mode : 0;
}

bool StandsIn(mode_t mode) { return (mode & S_ISVTX) != 0; }

// The names of a path, the first at the back.
void PushNames(std::string_view path, std::vector<std::string>& names) {
  const auto before = std::ssize(names);
  for (const auto part : std::views::split(path, '/')) {
    const std::string name(part.begin(), part.end());
    if (!name.empty() && name != ".") names.push_back(name);
  }
  std::reverse(names.begin() + before, names.end());
}

// "" for a link of /proc to what has no path, such as a pipe. Only the kernel can follow that.
std::string TargetOf(const ShadowTree::Entry& link, pid_t process) {
  if (link.path == "/proc/self" || link.path == "/proc/thread-self") return std::to_string(process);
  const std::string target = fs::read_symlink(link.host);
  const bool is_nameless = target.ends_with(" (deleted)") || target.ends_with(']');
  return link.path.starts_with("/proc/") && is_nameless ? "" : target;
}

void RequireExisting(const ShadowTree::Place& place) {
  if (place.type == 0) RefuseCall(place.error != 0 ? place.error : ENOENT);
}

}  // namespace

ShadowTree::ShadowTree(Options options)
    : options_(std::move(options)), real_(options_.real.begin(), options_.real.end()) {
  fs::create_directory(options_.copies);
  for (const fs::path& top : {options_.copies, options_.shared_memory}) {
    chmod(top.c_str(), S_ISVTX | S_IRWXU);
  }
}

std::string ShadowTree::CopyOf(const std::string& path) const {
  return IsBelow(path, kSharedMemory)
             ? options_.shared_memory.native() + path.substr(kSharedMemory.size())
             : options_.copies.native() + path;
}

std::string ShadowTree::Known(const std::string& host) const {
  if (const std::string& top = options_.shared_memory; !top.empty() && IsBelow(host, top)) {
    return std::string(kSharedMemory) + host.substr(top.size());
  }
  const std::string& top = options_.copies.native();
  if (host == top) return "/";
  return IsBelow(host, top) ? host.substr(top.size()) : host;
}

bool ShadowTree::IsOriginal(const std::string& host) const {
  if (!host.starts_with('/') || host.ends_with(" (deleted)") || Known(host) != host) return false;
  const bool is_shared_memory = IsBelow(host, kSharedMemory);
  return std::ranges::none_of(real_, [&](const std::string& folder) {
    return IsBelow(host, folder) && (!is_shared_memory || IsBelow(folder, kSharedMemory));
  });
}

void ShadowTree::LookAtOriginal(Entry& entry, bool needs_type) {
  constexpr size_t kMostKnown = 1 << 18;
  if (const auto known = known_types_.find(entry.host); known != known_types_.end()) {
    entry.type = known->second;
  } else if (needs_type) {
    entry.type = ModeOf(entry.host) & S_IFMT;
    if (known_types_.size() == kMostKnown) known_types_.clear();
    if (S_ISDIR(entry.type) || S_ISLNK(entry.type)) known_types_[entry.host] = entry.type;
  }
}

ShadowTree::Entry ShadowTree::Look(const Entry& folder, const std::string& name, bool needs_type) {
  const std::string path = folder.path + '/' + name;
  if (real_.contains(path)) return {path, path, Layer::kReal, S_IFDIR};
  if (path == kSharedMemory && !options_.shared_memory.empty()) {
    const bool is_whole = !StandsIn(ModeOf(CopyOf(path)));
    return {path, is_whole ? CopyOf(path) : path, is_whole ? Layer::kCopy : Layer::kSeeThrough,
            S_IFDIR};
  }
  if (folder.layer == Layer::kReal) {
    return {path, path, Layer::kReal, needs_type ? ModeOf(path) & S_IFMT : 0};
  }
  Entry original{path, path, Layer::kOriginal};
  if (folder.layer != Layer::kOriginal) {
    const std::string copy = CopyOf(path);
    const mode_t mode = ModeOf(copy);
    if (S_ISDIR(mode) && StandsIn(mode)) return {path, path, Layer::kSeeThrough, S_IFDIR};
    if (StandsIn(mode)) {
      if (std::string moved = ReadIfPresent(copy); !moved.empty()) original.host = moved;
    } else if (mode != 0 || folder.layer == Layer::kCopy) {
      return {path, copy, Layer::kCopy, mode & S_IFMT};
    }
  }
  LookAtOriginal(original, needs_type || folder.layer != Layer::kOriginal);
  return original;
}

ShadowTree::Place ShadowTree::Find(const std::string& path, const Lookup& lookup) {
  constexpr int kMostLinks = 40;
  std::vector<Entry> walked{
      {.layer = real_.contains("/") ? Layer::kReal : Layer::kSeeThrough, .type = S_IFDIR}};
  std::vector<std::string> ahead;
  Place place;
  const auto go_on_at = [&](const std::string& host) {
    const std::string known = Known(host);
    place.detoured |= known != host;
    if (known.starts_with('/')) walked.resize(1);
    PushNames(known, ahead);
  };
  go_on_at(path);
  for (int links = 0; !ahead.empty();) {
    const Entry& folder = walked.back();
    if (!S_ISDIR(folder.type)) break;
    const std::string name = ahead.back();
    ahead.pop_back();
    if (name == "..") {
      place.detoured |= folder.layer == Layer::kCopy;
      if (walked.size() > 1) walked.pop_back();
      continue;
    }
    const bool is_on_the_way =
        folder.layer == Layer::kReal ? std::ranges::count(ahead, "..") > 0 : !ahead.empty();
    const Entry entry = Look(folder, name, !lookup.only_reads || is_on_the_way);
    const bool follows = S_ISLNK(entry.type) && (lookup.follows || !ahead.empty());
    const std::string target = follows ? TargetOf(entry, lookup.process) : "";
    if (target.empty()) {
      walked.push_back(entry);
      continue;
    }
    if (++links > kMostLinks) RefuseCall(ELOOP);
    place.detoured |= entry.layer == Layer::kCopy;
    go_on_at(target);
  }
  static_cast<Entry&>(place) = walked.back();
  place.folder = walked[walked.size() > 1 ? walked.size() - 2 : 0];
  if (!ahead.empty()) place.error = std::exchange(place.type, 0) == 0 ? ENOENT : ENOTDIR;
  for (const std::string& name : std::views::reverse(ahead)) {
    place.path += '/' + name;
    place.host += '/' + name;
  }
  return place;
}

void ShadowTree::RequireWritable(const Entry& folder) const {
  if (access((folder.host + '/').c_str(), W_OK | X_OK) != 0) RefuseCall(errno);
}

void ShadowTree::MakeSeeThrough(const std::string& folder) {
  if (ModeOf(CopyOf(folder)) != 0) return;
  MakeSeeThrough(folder.substr(0, folder.rfind('/')));
  MakeStandIn(folder, S_IFDIR);
}

// What is there already stays.
void ShadowTree::MakeStandIn(const std::string& path, mode_t type) const {
  const std::string copy = CopyOf(path);
  int status = 0;
  if (S_ISDIR(type)) {
    status = mkdir(copy.c_str(), (ModeOf(path) & ACCESSPERMS) | S_IRWXU | S_ISVTX);
  } else if (S_ISLNK(type)) {
    status = symlink(fs::read_symlink(path).c_str(), copy.c_str());
  } else {
    status = mknod(copy.c_str(), S_IFREG | S_ISVTX | S_IRUSR | S_IWUSR, 0);
  }
  if (status != 0 && errno != EEXIST) RefuseCall(errno);
}

void ShadowTree::MakeWhole(const std::string& folder) {
  MakeSeeThrough(folder);
  const std::string copy = CopyOf(folder);
  const mode_t mode = ModeOf(copy);
  if (!StandsIn(mode)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder + '/')) {
    std::error_code gone;
    MakeStandIn(entry.path(), entry.is_symlink(gone)     ? S_IFLNK
                              : entry.is_directory(gone) ? S_IFDIR
                                                         : S_IFREG);
  }
  if (chmod(copy.c_str(), mode & ACCESSPERMS) != 0) RefuseCall(errno);
  changed_folders_.erase(folder);
}

// A stand-in finds its original by its own path, so before it moves it must be told that path.
void ShadowTree::TieToOriginals(const std::string& path) {
  const std::string copy = CopyOf(path);
  const mode_t mode = ModeOf(copy);
  if (S_ISDIR(mode)) {
    MakeWhole(path);
    for (const fs::directory_entry& entry : fs::directory_iterator(copy)) {
      TieToOriginals(path + '/' + entry.path().filename().string());
    }
  } else if (StandsIn(mode) && FileBytes(copy) == 0) {
    const FileDescriptor file(open(copy.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || !WriteAll(file.get(), path)) RefuseCall(errno);
  }
}

std::string ShadowTree::Copy(const Place& place, bool with_data) {
  struct stat status = {};
  if (stat(place.host.c_str(), &status) != 0) RefuseCall(errno);
  MakeSeeThrough(place.folder.path);
  const std::string copy = CopyOf(place.path);
  unlink(copy.c_str());
  if (with_data) {
    fs::copy_file(place.host, copy);
  } else if (mknod(copy.c_str(), S_IFREG, 0) != 0) {
    RefuseCall(errno);
  }
  // The original may be writable through its group, and the copy has another owner.
  const mode_t own = status.st_uid == geteuid() ? 0 : S_IRUSR | S_IWUSR;
  chmod(copy.c_str(), (status.st_mode & ACCESSPERMS) | own);
  const std::array<timespec, 2> times{status.st_atim, status.st_mtim};
  utimensat(AT_FDCWD, copy.c_str(), times.data(), 0);
  return copy;
}

// shutil.rmtree compares what it looks at with what it opens, so both must be the same folder.
std::string ShadowTree::ForLooking(const Place& place) const {
  const bool has_changed =
      place.layer == Layer::kSeeThrough && changed_folders_.contains(place.path);
  return has_changed ? CopyOf(place.path) : place.host;
}

std::string ShadowTree::ForReading(const Place& place) {
  const std::string host = ForLooking(place);
  if (host != place.host) MakeWhole(place.path);
  return host;
}

std::string ShadowTree::ForWriting(const Place& place, bool truncates) {
  if (place.layer == Layer::kReal) return place.host;
  RequireExisting(place);
  if (place.layer != Layer::kOriginal || !S_ISREG(place.type)) return place.host;
  if (options_.shares_segments && place.folder.path == kSharedMemory && !truncates) {
    return place.host;
  }
  if (access(place.host.c_str(), W_OK) != 0) RefuseCall(errno);
  return Copy(place, /*with_data=*/!truncates);
}

std::string ShadowTree::ForCreating(const Place& place) {
  if (place.layer == Layer::kReal) return place.host;
  if (place.error != 0 || place.type != 0) RefuseCall(place.error != 0 ? place.error : EEXIST);
  RequireWritable(place.folder);
  MakeSeeThrough(place.folder.path);
  // Other tasks share this folder, and must go on seeing what is added to the real one.
  const bool is_shared = place.folder.path == kSharedMemory;
  if (place.folder.layer != Layer::kCopy && !is_shared) changed_folders_.insert(place.folder.path);
  return CopyOf(place.path);
}

std::string ShadowTree::ForUnnamedFileIn(const Place& folder) {
  if (folder.layer == Layer::kReal) return folder.host;
  RequireExisting(folder);
  RequireWritable(folder);
  MakeSeeThrough(folder.path);
  return CopyOf(folder.path);
}

std::string ShadowTree::ForChangingAttributes(const Place& place) {
  if (place.layer == Layer::kReal) return place.host;
  RequireExisting(place);
  if (place.layer == Layer::kCopy) return place.host;
  if (S_ISREG(place.type)) return Copy(place, /*with_data=*/true);
  if (S_ISDIR(place.type)) {
    MakeWhole(place.path);
  } else if (S_ISLNK(place.type)) {
    MakeSeeThrough(place.folder.path);
    MakeStandIn(place.path, place.type);
  } else {
    RefuseCall(EPERM);  // A socket or a pipe cannot be copied.
  }
  return CopyOf(place.path);
}

std::string ShadowTree::ForRemoving(const Place& place) {
  if (place.layer == Layer::kReal) return place.host;
  RequireExisting(place);
  RequireWritable(place.folder);
  // Otherwise the original would show through again.
  if (place.folder.layer != Layer::kCopy && ModeOf(place.path) != 0) MakeWhole(place.folder.path);
  if (S_ISDIR(place.type)) MakeWhole(place.path);
  return CopyOf(place.path);
}

std::string ShadowTree::ForMoving(const Place& place) {
  const std::string host = ForRemoving(place);
  if (place.layer != Layer::kReal) TieToOriginals(place.path);
  return host;
}

std::string ShadowTree::ForReplacing(const Place& place) {
  if (place.type == 0 || place.layer == Layer::kReal) return ForCreating(place);
  RequireWritable(place.folder);
  MakeSeeThrough(place.folder.path);
  // A listing tells each entry's type, and a link may replace a file, or a file a link.
  if (place.folder.layer != Layer::kCopy) changed_folders_.insert(place.folder.path);
  if (place.layer == Layer::kOriginal) MakeStandIn(place.path, place.type);
  if (S_ISDIR(place.type)) MakeWhole(place.path);
  return CopyOf(place.path);
}

}  // namespace autotune
