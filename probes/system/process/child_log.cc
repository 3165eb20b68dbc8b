#include "probes/system/process/child_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "base/file_descriptor.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "probes/system/process/out_of_memory.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

bool HasAny(const std::string& line, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](auto part) { return line.find(part) != std::string::npos; });
}

bool LostPeer(const std::string& line) { return HasAny(line, {"by peer", "remote process"}); }

// The "[rank1]" that PyTorch puts before each line of a traceback; "" for other lines.
std::string RankOf(const std::string& line) {
  return line.starts_with("[rank") ? line.substr(0, line.find(']')) : "";
}

// Up to where torchrun begins its own report, which is long and never holds the cause.
std::vector<std::string> OwnLines(std::string_view text) {
  constexpr size_t kMostBytes = 1 << 16;
  constexpr size_t kLongestLine = 500;
  text.remove_prefix(text.size() - std::min(text.size(), kMostBytes));
  std::vector<std::string> lines;
  for (const std::string& whole : Split(text, '\n')) {
    const std::string line =
        WithoutColors(whole.substr(whole.rfind('\r') + 1)).substr(0, kLongestLine);
    if (!line.empty()) lines.push_back(line);
    if (HasAny(line, {"failed (exitcode: "})) break;
  }
  // The traceback of a rank that only lost its peer would bury the peer's.
  std::set<std::string> bereft;
  for (const std::string& line : lines) {
    if (LostPeer(line)) bereft.insert(RankOf(line));
  }
  bereft.erase("");
  const auto is_bereft = [&](const std::string& line) { return bereft.contains(RankOf(line)); };
  if (std::ranges::any_of(lines,
                          [&](auto& line) { return !RankOf(line).empty() && !is_bereft(line); })) {
    std::erase_if(lines, is_bereft);
  }
  return lines;
}

// The place of the innermost frame of the user's own code in the last Python traceback.
std::optional<size_t> UsersFrame(const std::vector<std::string>& lines) {
  for (size_t i = lines.size(); i-- > 0;) {
    if (HasAny(lines[i], {"Traceback (most recent"})) break;
    if (HasAny(lines[i], {"File \""}) &&
        !HasAny(lines[i], {"-packages/", "/lib/python", "/autotune_hook/", "File \"<"})) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace

ChildLog::ChildLog(const fs::path& log, const Secrets& secrets) {
  constexpr size_t kMostBytes = 4 << 20;
  size_t offset = 0;
  text_ = secrets.Hide(ReadTail(log, kMostBytes, offset));
}

std::string ChildLog::LastLines() const {
  constexpr size_t kMostLines = 12;
  const std::vector<std::string> lines = OwnLines(text_);
  const size_t first = lines.size() - std::min(lines.size(), kMostLines);
  std::string text;
  if (const size_t own = UsersFrame(lines).value_or(first); own < first) {
    for (size_t i = own; i < std::min(own + 2, first); ++i) text += "\n  | " + lines[i];
    if (own + 2 < first) text += "\n  | ...";
  }
  for (size_t i = first; i < lines.size(); ++i) text += "\n  | " + lines[i];
  return text;
}

std::string ChildLog::OutOfMemoryLine() const {
  constexpr size_t kMostLines = 60;
  const std::vector<std::string> lines = OwnLines(text_);
  for (size_t back = 1; back <= std::min(lines.size(), kMostLines); ++back) {
    const std::string& line = lines[lines.size() - back];
    if (SaysOutOfMemory(line)) return line;
    // An error that came later is the cause, unless it is a rank's that lost its peer.
    if (HasAny(line, {"Error: ", "error: "}) && !LostPeer(line)) break;
  }
  return "";
}

bool ChildLog::EndsInCrash() const {
  constexpr size_t kMostLines = 5;
  const std::vector<std::string> lines = OwnLines(text_);
  const bool has_traceback = HasAny(text_, {"Traceback (most recent call last)"});
  return std::ranges::any_of(
      std::span(lines).last(std::min(lines.size(), kMostLines)), [&](const std::string& line) {
        return (has_traceback && HasAny(line, {"Error", "Exception", "File \""})) ||
               HasAny(line, {"Killed", "Segmentation fault", "Bus error", "Aborted",
                             "terminate called", "failed (exitcode: "});
      });
}

std::string ChildLog::Keep(const fs::path& folder) const {
  static int kept = 0;
  if (folder.empty()) return "";
  const fs::path copy = folder / fmt::format("{}-{}-{}.log", std::time(nullptr), getpid(), ++kept);
  std::error_code error;
  fs::create_directories(folder, error);
  const FileDescriptor file(open(copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return file && WriteAll(file.get(), text_) ? copy.string() : "";
}

}  // namespace autotune
