#include "probes/child_log.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <set>
#include <vector>

#include "search/text.h"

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
std::vector<std::string> OwnLines(const fs::path& log) {
  constexpr std::streamoff kMostBytes = 1 << 16;
  constexpr size_t kLongestLine = 500;
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, std::streamoff(file.tellg()) - kMostBytes));
  std::vector<std::string> lines;
  for (const std::string& whole :
       Split(std::string(std::istreambuf_iterator<char>(file), {}), '\n')) {
    const std::string line = whole.substr(whole.rfind('\r') + 1, kLongestLine);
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

}  // namespace

std::string LastLines(const fs::path& log) {
  constexpr size_t kMostLines = 12;
  const std::vector<std::string> lines = OwnLines(log);
  std::string text;
  for (size_t i = lines.size() - std::min(lines.size(), kMostLines); i < lines.size(); ++i) {
    text += "\n  | " + lines[i];
  }
  return text;
}

std::string OutOfMemoryLine(const fs::path& log) {
  constexpr size_t kMostLines = 60;
  const std::vector<std::string> lines = OwnLines(log);
  for (size_t back = 1; back <= std::min(lines.size(), kMostLines); ++back) {
    const std::string& line = lines[lines.size() - back];
    if (line.ends_with("MemoryError") ||
        HasAny(line, {"MemoryError: ", "CUDA out of memory", "CUDA error: out of memory",
                      "DefaultCPUAllocator: can't allocate memory",
                      "ResourceExhaustedError: ", "RESOURCE_EXHAUSTED: ", "std::bad_alloc"})) {
      return line;
    }
    // An error that came later is the cause, unless it is a rank's that lost its peer.
    if (HasAny(line, {"Error: ", "error: "}) && !LostPeer(line)) break;
  }
  return "";
}

std::string KeepLog(const fs::path& log, const fs::path& folder) {
  static int kept = 0;
  if (folder.empty()) return "";
  const fs::path copy = folder / fmt::format("{}-{}-{}.log", std::time(nullptr), getpid(), ++kept);
  std::error_code error;
  fs::create_directories(folder, error);
  return fs::copy_file(log, copy, error) ? copy.string() : "";
}

}  // namespace autotune
