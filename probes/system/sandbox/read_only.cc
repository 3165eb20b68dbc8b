#include "probes/system/sandbox/read_only.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdint>

#include "base/file_descriptor.h"

namespace autotune {
namespace {

// From linux/landlock.h, which is newer than the headers that a portable build has.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr unsigned kAskVersion = 1;
constexpr unsigned kPathBeneath = 1;

struct [[gnu::packed]] PathBeneath {
  uint64_t allowed;
  int32_t folder;
};

uint64_t WaysToWrite(long version) {
  constexpr uint64_t kWriteRemoveAndMake = 0b1'1111'1111'0010;
  constexpr uint64_t kMoveToAnotherFolder = 1 << 13;
  constexpr uint64_t kTruncation = 1 << 14;
  return kWriteRemoveAndMake | (version >= 2 ? kMoveToAnotherFolder : 0) |
         (version >= 3 ? kTruncation : 0);
}

}  // namespace

void EnterReadOnly(const std::vector<std::filesystem::path>& writable) {
  const uint64_t ways = WaysToWrite(syscall(kCreateRuleset, nullptr, 0, kAskVersion));
  const FileDescriptor rules(static_cast<int>(syscall(kCreateRuleset, &ways, sizeof(ways), 0)));
  if (!rules) ThrowSystemError("Landlock");
  for (const std::filesystem::path& path : writable) {
    const FileDescriptor folder(open(path.c_str(), O_PATH | O_CLOEXEC));
    const PathBeneath rule{ways, folder.get()};
    syscall(kAddRule, rules.get(), kPathBeneath, &rule, 0);  // If it fails, the folder stays safe.
  }
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || syscall(kRestrictSelf, rules.get(), 0) != 0) {
    ThrowSystemError("Landlock");
  }
}

}  // namespace autotune
