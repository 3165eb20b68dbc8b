#include "tuner/reporting/terminal/progress.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "base/humanize.h"
#include "base/strings.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/value.h"
#include "tuner/reporting/terminal/print.h"
#include "tuner/reporting/terminal/results_text.h"

namespace autotune {
namespace {

std::string Heading(const std::string& knob) {
  if (knob == knob::kBatchSize) return "batch";
  return knob == knob::kAccumulation ? "accum" : knob;
}

}  // namespace

Progress::Progress(const Space& space, const Stopwatch& clock, std::optional<double> budget_seconds,
                   size_t probes)
    : clock_(clock),
      budget_seconds_(budget_seconds),
      probes_(probes),
      fancy_(IsFancy(stderr)),
      knobs_(VaryingKnobs(space)) {
  for (const std::string& knob : knobs_) {
    size_t width = Heading(knob).size();
    for (const Value& level :
         std::ranges::find(space.dimensions(), knob, &Dimension::name)->levels) {
      width = std::max(width, ToString(level).size());
    }
    widths_.push_back(width);
  }
}

void Progress::Begin(const Trial& trial) {
  EraseBar();
  if (!std::exchange(has_heading_, true)) {
    std::string heading = "\n   ";
    for (size_t i = 0; i < knobs_.size(); ++i) {
      heading += fmt::format(" {:<{}}", Heading(knobs_[i]), widths_[i]);
    }
    Print(stderr, heading + " samples/s    memory\n");
  }
  if (trial.purpose == Purpose::kConfirm && !confirming_) {
    confirming_ = true;
    Print(stderr, "    confirming from fresh starts, taking turns\n");
  }
  next_drawing_ = 0;
}

void Progress::Tick() {
  constexpr size_t kWidth = 24;
  const double now = clock_.Seconds();
  if (!fancy_ || now < next_drawing_) return;
  next_drawing_ = now + 0.5;
  const double share = budget_seconds_ ? now / *budget_seconds_
                                       : static_cast<double>(done_) / static_cast<double>(probes_);
  const auto filled = static_cast<size_t>(std::min(share, 1.0) * kWidth);
  EraseBar();
  Print(stderr,
        fmt::format("    [{:<{}}] {}{}", std::string(filled, '='), kWidth,
                    budget_seconds_ ? fmt::format("{:.0f} of {:.0f} s", now, *budget_seconds_)
                                    : fmt::format("{} of {}", done_, probes_),
                    best_));
}

void Progress::End(const Measurement& result) {
  EraseBar();
  std::string line = fmt::format("{:>3}", ++done_);
  for (size_t i = 0; i < knobs_.size(); ++i) {
    line += fmt::format(" {:<{}}", Text(result.config, knobs_[i]), widths_[i]);
  }
  if (!result.ok()) {
    Print(stderr, fmt::format("{} {}: {}\n", line, ToString(result.status),
                              Split(result.message, '\n').front()));
    return;
  }
  line += fmt::format(" {:>9}", FormatNumber(result.samples_per_second));
  if (result.memory_bytes) line += fmt::format(" {:>9}", FormatBytes(*result.memory_bytes));
  const bool record = !confirming_ && result.samples_per_second > best_rate_;
  if (record) {
    best_rate_ = result.samples_per_second;
    best_ = fmt::format(", best {} samples/s", FormatNumber(best_rate_));
    if (const std::optional<Interval>& interval = result.interval)
      best_ +=
          fmt::format(" ({} to {})", FormatNumber(interval->low), FormatNumber(interval->high));
  }
  (record ? PrintBold : Print)(stderr, line + '\n');
}

void Progress::EraseBar() const {
  if (fancy_) std::fputs("\r\x1b[K", stderr);
}

}  // namespace autotune
