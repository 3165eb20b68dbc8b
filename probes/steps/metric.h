#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "base/pattern.h"

namespace autotune {

// How to read a command's speed off its output.
class Metric {
 public:
  // Throws InputError.
  Metric(const std::string& pattern, const std::string& unit);

  struct Reading {
    double step_seconds = 0;
    double rounding = 0;           // How far off its last digit lets it be, as a share of it.
    std::optional<int64_t> count;  // Of the steps so far, as in "120/500" or "step 120".
    int64_t count_at_end = 0;      // The 500.
  };

  // For a step of so many samples, if the line gives a speed. Throws InputError if the pattern
  // cannot get through the line.
  std::optional<Reading> Read(const std::string& line, int64_t samples) const;

 private:
  Pattern pattern_;
  bool is_time_ = false;
  bool per_sample_ = false;
  double scale_ = 1;
};

// A figure such as "1ms/step" may be off by half. Where the lines also count the steps, the time
// between them gives the digits that are missing.
class MetricRefiner {
 public:
  // `now` is in seconds, on any steady clock.
  Metric::Reading Refine(Metric::Reading reading, double now);

 private:
  std::optional<Metric::Reading> last_;
  double began_ = 0;
  int64_t steps_ = 0;
};

// A pseudo-terminal for a child's output, since programs hold back what they write to a file.
class OutputTerminal {
 public:
  // All that is written to it is copied to `log`.
  explicit OutputTerminal(const std::filesystem::path& log);

  const std::filesystem::path& path() const { return path_; }

  // The lines since the last call, without colours. A redrawn progress bar is a line each time.
  std::vector<std::string> NewLines(bool has_ended);

 private:
  FileDescriptor master_;
  FileDescriptor slave_;
  FileDescriptor log_;
  std::filesystem::path path_;
  std::string line_;
};

}  // namespace autotune
