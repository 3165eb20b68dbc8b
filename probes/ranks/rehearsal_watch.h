#pragma once

#include <cstddef>
#include <cstdint>

#include "probes/steps/books.h"
#include "search/domain/measurement.h"

namespace autotune {

// Decides when a probe that has seen enough steps asks for a rehearsal, and when that is over.
class RehearsalWatch {
 public:
  enum class Next : uint8_t { kWait, kAsk, kEnd };

  // It waits at most `seconds` for a rehearsal. If `twice`, a quick one is repeated, since the
  // first evaluation and the first checkpoint are slower than the later ones.
  RehearsalWatch(double seconds, bool twice) : seconds_(seconds), twice_(twice) {}

  // `now` is the probe's time without compiling.
  Next Advance(const Books& books, const Observed& seen, double now);

 private:
  double seconds_;
  bool twice_;
  size_t asked_ = 0;
  double first_asked_at_ = 0;
};

// A probe has ended in its rehearsal, `waited` seconds after its last step. Where that was at the
// end of an epoch, each epoch takes at least as much longer.
void BookUnfinishedRehearsal(double waited, Measurement& result);

}  // namespace autotune
