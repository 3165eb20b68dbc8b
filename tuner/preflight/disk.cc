#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "base/file_descriptor.h"
#include "base/humanize.h"
#include "search/domain/observed.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// The error; "" if a mebibyte reached the disk. Nothing stays behind.
std::string TestWrite(const fs::path& folder) {
  std::string name = folder / ".autotune-check-XXXXXX";
  const FileDescriptor file(mkstemp(name.data()));
  const bool written =
      file && WriteAll(file.get(), std::string(size_t{1} << 20, 'x')) && fsync(file.get()) == 0;
  const int error = errno;
  if (file) unlink(name.c_str());
  return written ? "" : std::strerror(error);
}

}  // namespace

Check CheckDisk(const Preflight& preflight) {
  const PreflightOptions& options = preflight.options;
  const std::optional<std::string>& given = options.checkpoint_folder;
  if (!given) return Skipped("give --checkpoint-dir");
  // The training will make the folders that are missing, in the nearest one that is there.
  std::error_code error;
  fs::path existing = fs::absolute(*given);
  while (!fs::exists(fs::symlink_status(existing, error))) existing = existing.parent_path();
  const fs::path real = fs::canonical(existing, error);
  if (error) {
    return {Grade::kFail, fmt::format("{} is a link that leads nowhere. Mount or make its target.",
                                      existing.string())};
  }
  const std::string place = real == fs::absolute(*given)
                                ? real.string()
                                : fmt::format("{} (for {})", real.string(), *given);
  if (const std::string cause = TestWrite(real); !cause.empty()) {
    return {Grade::kFail, fmt::format("A test write to {} failed: {}. Free space there, mend its "
                                      "permissions, or choose another folder.",
                                      place, cause)};
  }

  const auto free = static_cast<double>(fs::space(real, error).available);
  Check check{Grade::kPass,
              fmt::format("{} takes a test write and has {} free.", place, FormatBytes(free))};
  if (preflight.cluster) check.Add(Grade::kPass, "Only this host was tried.");
  const double size = options.checkpoint_bytes.value_or(static_cast<double>(
      preflight.Seen(&Observed::parameter_bytes) + preflight.Seen(&Observed::optimizer_bytes)));
  if (size == 0)
    return check.Add(Grade::kWarn,
                     "The size of a checkpoint is not known; give --checkpoint-size.");
  // By default the last one, while the next is written.
  const int64_t count = options.checkpoints.value_or(2);
  const bool fits = static_cast<double>(count) * size <= free;
  return check.Add(fits ? Grade::kPass : Grade::kFail,
                   fmt::format("That is {} for {} of {}{}.", fits ? "enough" : "too little",
                               Plural(count, "checkpoint"), FormatBytes(size),
                               fits ? "" : ": free space, keep fewer, or choose another folder"));
}

}  // namespace autotune
