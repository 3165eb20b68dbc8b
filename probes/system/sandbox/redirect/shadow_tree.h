#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace autotune {

// The file system as a probe sees it: the user's files, and over them the probe's own changes,
// which are kept in a folder of copies.
//
// That folder mirrors the paths of the real tree. The sticky bit marks what only stands for a real
// thing. Through a sticky folder the real entries show, and a sticky file is a stand-in for a real
// one. Before a real entry is deleted, its folder is given a stand-in for each entry and loses the
// bit. So the kernel can list, rename and delete there by itself, and only a write copies data.
//
// Each For... function readies the copies for one kind of system call, and gives the path that the
// call is to get. One that would fail on the real files throws std::system_error with that errno.
class ShadowTree {
 public:
  struct Options {
    std::filesystem::path copies;
    std::filesystem::path shared_memory;      // It takes the copies of /dev/shm.
    std::vector<std::filesystem::path> real;  // Writes below these folders last.
    bool shares_segments = true;              // So do writes into the files that /dev/shm holds.
  };
  enum class Layer : uint8_t {
    kReal,      // It is below a folder in which writes last.
    kOriginal,  // It is the user's, and must not change.
    kSeeThrough,
    kCopy,
  };
  struct Entry {
    std::string path;  // As the probe knows it, with no links in it. The root is "".
    std::string host;  // Where it is.
    Layer layer = Layer::kSeeThrough;
    mode_t type = 0;  // 0 if it does not exist, or if reading did not need to know.
  };
  struct Place : Entry {
    Entry folder;
    int error = 0;          // Why its folder cannot be reached.
    bool detoured = false;  // The path as it was given would lead the kernel elsewhere.
  };
  struct Lookup {
    pid_t process = 0;  // /proc/self is this one.
    bool follows = true;
    // Reading skips the look at a data set's files, which on a network would make all readers wait.
    bool only_reads = false;
  };

  explicit ShadowTree(Options options);

  // `path` is absolute, and may lie among the copies, as a working directory does.
  Place Find(const std::string& path, const Lookup& lookup);
  // The path by which the probe knows a file that the kernel knows by `host`.
  std::string Known(const std::string& host) const;
  // True if changing the file at `host` would change one of the user's.
  bool IsOriginal(const std::string& host) const;

  std::string ForLooking(const Place& place) const;
  std::string ForReading(const Place& place);
  std::string ForWriting(const Place& place, bool truncates);
  std::string ForCreating(const Place& place);
  std::string ForUnnamedFileIn(const Place& folder);
  std::string ForChangingAttributes(const Place& place);
  std::string ForRemoving(const Place& place);
  std::string ForMoving(const Place& place);
  std::string ForReplacing(const Place& place);

 private:
  std::string CopyOf(const std::string& path) const;
  Entry Look(const Entry& folder, const std::string& name, bool needs_type);
  void LookAtOriginal(Entry& entry, bool needs_type);
  void RequireWritable(const Entry& folder) const;
  void MakeSeeThrough(const std::string& folder);
  void MakeStandIn(const std::string& path, mode_t type) const;
  void MakeWhole(const std::string& folder);
  void TieToOriginals(const std::string& path);
  std::string Copy(const Place& place, bool with_data);

  Options options_;
  std::set<std::string> real_;
  std::set<std::string> changed_folders_;  // See-through ones that have entries of the probe's.
  std::unordered_map<std::string, mode_t> known_types_;  // Of the user's folders and links.
};

}  // namespace autotune
