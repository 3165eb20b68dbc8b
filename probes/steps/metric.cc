#include "probes/steps/metric.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <regex>
#include <string_view>
#include <utility>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"

namespace autotune {
namespace {

// std::regex takes stack for each character.
constexpr size_t kLongestLine = 2000;
constexpr size_t kLongestColoredLine = 10 * kLongestLine;
// Rounding of less than this share is lost in the noise.
constexpr double kFineRounding = 0.02;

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
      {{"ms/step", "ms_per_step", "ms/it", "ms"}, true, false, 1e-3},
      {{"us/step", "µs/step", "us/it", "us"}, true, false, 1e-6}};
  std::string wanted = Lower(Trim(name));
  std::ranges::replace(wanted, '-', '_');
  std::vector<std::string> usual;
  for (const Unit& unit : kUnits) {
    if (std::ranges::count(unit.names, wanted) > 0) return unit;
    usual.push_back(unit.names.front());
  }
  throw InputError("--metric-unit: " + UnknownName("unit", name, usual));
}

// Keras and tqdm choose the unit by the speed. So a pattern that names one takes the others too.
constexpr const char* kChangingUnit = "(?:m|u|µ)?s/(?:step|it)\\b|it/s";

std::string WithAnyUnit(const std::string& pattern) {
  static const std::regex kUnitAfterGroup(
      fmt::format(R"((\)(?: |\\s)?[*?]?)(?:{}))", kChangingUnit));
  return std::regex_replace(pattern, kUnitAfterGroup, fmt::format("$1(?:{})", kChangingUnit));
}

// Half of the last digit's worth, as a share of the number.
double Rounding(const std::string& text, double number) {
  if (text.find_first_of("eE") != std::string::npos) return 0;
  const size_t point = text.find('.');
  const size_t decimals = point == std::string::npos ? 0 : text.size() - point - 1;
  return 0.5 * std::pow(10.0, -static_cast<double>(decimals)) / number;
}

void ReadCount(const std::string& line, Metric::Reading& reading) {
  static const std::regex kCount(R"(\b(\d{1,15})/(\d{1,15})\b|\b(?:step|iter)\w*\W{0,3}(\d{1,15}))",
                                 std::regex::icase);
  for (std::sregex_iterator match(line.begin(), line.end(), kCount), end; match != end; ++match) {
    if (Lower(Trim(match->prefix().str())).ends_with("epoch")) continue;
    reading.count = std::stoll(match->str((*match)[1].matched ? 1 : 3));
    reading.count_at_end = (*match)[2].matched ? std::stoll(match->str(2)) : 0;
    return;
  }
}

Pattern PatternOf(const std::string& typed) {
  try {
    return Pattern(WithAnyUnit(typed));
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("--metric '{}' is not a regular expression: {}", typed, error.what()));
  }
}

}  // namespace

Metric::Metric(const std::string& pattern, const std::string& unit) : pattern_(PatternOf(pattern)) {
  if (pattern_.groups() != 1) {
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

std::optional<Metric::Reading> Metric::Read(const std::string& line, int64_t samples) const {
  static const std::regex kGrouped(R"([1-9]\d{0,2}(,\d{3})+(\.\d*)?)");
  const std::optional<std::string_view> figure = pattern_.FirstGroupIn(line);
  if (!figure) return std::nullopt;
  std::string text(Trim(*figure));
  if (text.ends_with('.') || text.ends_with(',')) text.pop_back();
  if (std::regex_match(text, kGrouped)) std::erase(text, ',');
  std::ranges::replace(text, ',', '.');
  const std::optional<double> number = ParseNumber(text);
  if (!number || *number <= 0) return std::nullopt;
  Unit unit{{}, is_time_, per_sample_, scale_};
  static const std::regex kOwnUnit(fmt::format("^ ?({})", kChangingUnit));
  if (std::cmatch own; std::regex_search(figure->end(), line.data() + line.size(), own, kOwnUnit))
    unit = FindUnit(std::regex_replace(own.str(1), std::regex("µ"), "u"));
  Reading reading{unit.is_time ? *number * unit.scale
                               : static_cast<double>(unit.per_sample ? samples : 1) / *number,
                  Rounding(text, *number)};
  if (reading.rounding < kFineRounding) reading.rounding = 0;
  if (reading.rounding > 0) ReadCount(line, reading);
  return reading;
}

Metric::Reading MetricRefiner::Refine(Metric::Reading reading, double now) {
  constexpr double kLeastSeconds = 0.3;  // Lines are read a hundred times a second.
  constexpr double kSlack = 1.2;
  const std::optional<Metric::Reading> last = std::exchange(last_, reading);
  if (!reading.count || !last || !last->count) {
    began_ = now;
    steps_ = 0;
    return reading;
  }
  steps_ += *reading.count - *last->count + (reading.count > last->count ? 0 : last->count_at_end);
  if (steps_ <= 0 || now - began_ < kLeastSeconds) return reading;
  const double seconds = (now - began_) / static_cast<double>(steps_);
  // A time that the printed figure rules out shows that the count is not of steps.
  if (std::abs(seconds / reading.step_seconds - 1) > kSlack * reading.rounding) return reading;
  return {.step_seconds = seconds};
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
    if (!line_.empty())
      lines.push_back(WithoutColors(std::exchange(line_, "")).substr(0, kLongestLine));
  };
  std::array<char, 4096> buffer{};
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t count = read(master_.get(), buffer.data(), buffer.size());
    if (count <= 0) break;
    const std::string_view bytes(buffer.data(), count);
    WriteAll(log_.get(), bytes);
    for (const char c : bytes) {
      if (c == '\n' || c == '\r' || c == '\b') {
        end_line();
      } else if (line_.size() < kLongestColoredLine) {
        line_ += c;
      }
    }
  }
  if (has_ended) end_line();
  return lines;
}

}  // namespace autotune
