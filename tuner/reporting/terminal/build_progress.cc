#include "tuner/reporting/terminal/build_progress.h"

#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "tuner/reporting/terminal/print.h"

namespace autotune {

BuildProgress::BuildProgress() : fancy_(IsFancy(stderr)) {}

void BuildProgress::OnNote(const std::string& line) {
  EraseBar();
  Print(stderr, line + '\n');
}

void BuildProgress::OnProgress(size_t steps_done, size_t steps) {
  constexpr size_t kWidth = 24;
  const double now = clock_.Seconds();
  const bool has_advanced = std::exchange(steps_done_, steps_done) < steps_done;
  if (steps_done == steps) {
    OnNote(fmt::format("    built in {:.0f} s", now));
    return;
  }
  const std::string state = fmt::format("{} of {} steps done, {:.0f} s", steps_done, steps, now);
  if (!fancy_) {
    if (has_advanced) OnNote("    " + state);
    return;
  }
  if (now < next_drawing_) return;
  next_drawing_ = now + 0.5;
  EraseBar();
  const std::string filled(kWidth * steps_done / steps, '=');
  Print(stderr, fmt::format("    [{:<{}}] {}", filled + '>', kWidth, state));
  has_bar_ = true;
}

void BuildProgress::EraseBar() {
  if (std::exchange(has_bar_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace autotune
