#include "probes/steps/metric.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"

namespace autotune {
namespace {

// std::regex takes stack for each character.
constexpr size_t kLongestLine = 2000;

struct Unit {
  std::vector<std::string> names;
  bool is_time;
  bool per_sample;
  double scale;
};

Unit FindUnit(const std::string& name) {
  static const std::vector<Unit> kUnits{
      {{"samples/s", "samples/sec", "samples_per_second", "images/s", "images/sec"},
       false,
       true,
       1},
      {{"steps/s", "steps/sec", "steps_per_second", "it/s"}, false, false, 1},
      {{"s/step", "sec/step", "seconds_per_step", "step_seconds", "s/it", "seconds", "s"},
       true,
       false,
       1},
      {{"ms/step", "ms_per_step", "ms/it", "ms"}, true, false, 1e-3}};
  std::string wanted = Lower(Trim(name));
  std::ranges::replace(wanted, '-', '_');
  std::vector<std::string> usual;
  for (const Unit& unit : kUnits) {
    if (std::ranges::count(unit.names, wanted) > 0) return unit;
    usual.push_back(unit.names.front());
  }
  throw InputError("--metric-unit: " + UnknownName("unit", name, usual));
}

}  // namespace

Metric::Metric(const std::string& pattern, const std::string& unit) {
  try {
    pattern_ = std::regex(pattern);
  } catch (const std::regex_error& error) {
    throw InputError(fmt::format("--metric '{}' is not an ECMAScript regular expression: {}",
                                 pattern, error.what()));
  }
  if (pattern_.mark_count() != 1) {
    throw InputError(fmt::format(
        "--metric '{}' needs exactly one group, around the number, as in 'images/sec: ([0-9.]+)'; "
        "write others as (?:...)",
        pattern));
  }
  const Unit found = FindUnit(unit);
  is_time_ = found.is_time;
  per_sample_ = found.per_sample;
  scale_ = found.scale;
}

std::optional<double> Metric::StepSeconds(const std::string& line, int64_t samples) const {
  static const std::regex kGrouped(R"([1-9]\d{0,2}(,\d{3})+(\.\d*)?)");
  std::smatch match;
  if (!std::regex_search(line, match, pattern_)) return std::nullopt;
  std::string text(Trim(match.str(1)));
  if (text.ends_with('.') || text.ends_with(',')) text.pop_back();
  if (std::regex_match(text, kGrouped)) std::erase(text, ',');
  std::ranges::replace(text, ',', '.');
  const std::optional<double> number = ParseNumber(text);
  if (!number || *number <= 0) return std::nullopt;
  return is_time_ ? *number * scale_ : static_cast<double>(per_sample_ ? samples : 1) / *number;
}

OutputTerminal::OutputTerminal(const std::filesystem::path& log)
    : master_(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK)),
      log_(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {
  if (!master_ || !log_ || grantpt(master_.get()) != 0 || unlockpt(master_.get()) != 0) {
    ThrowSystemError("opening a pseudo-terminal");
  }
  path_ = ptsname(master_.get());
  slave_ = FileDescriptor(open(path_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios raw{};
  tcgetattr(slave_.get(), &raw);
  cfmakeraw(&raw);
  tcsetattr(slave_.get(), TCSANOW, &raw);
  const winsize wide{.ws_row = 50, .ws_col = 500};  // So that no progress bar cuts its figures off.
  ioctl(slave_.get(), TIOCSWINSZ, &wide);
}

std::vector<std::string> OutputTerminal::NewLines(bool has_ended) {
  constexpr int kMostReads = 64;  // A flood must not keep the deadlines waiting.
  std::vector<std::string> lines;
  const auto end_line = [&] {
    if (!line_.empty()) lines.push_back(std::exchange(line_, ""));
  };
  std::array<char, 4096> buffer{};
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t count = read(master_.get(), buffer.data(), buffer.size());
    if (count <= 0) break;
    const std::string_view bytes(buffer.data(), count);
    WriteAll(log_.get(), bytes);
    for (const char c : bytes) {
      if (c == '\n' || c == '\r' || c == '\b') {
        in_escape_ = false;
        end_line();
      } else if (in_escape_ || c == '\x1b') {
        in_escape_ = std::isalpha(static_cast<unsigned char>(c)) == 0;
      } else if (line_.size() < kLongestLine) {
        line_ += c;
      }
    }
  }
  if (has_ended) end_line();
  return lines;
}

}  // namespace autotune
