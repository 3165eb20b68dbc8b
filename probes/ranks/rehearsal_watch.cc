#include "probes/ranks/rehearsal_watch.h"

namespace autotune {

RehearsalWatch::Next RehearsalWatch::Advance(const Books& books, const Observed& seen, double now) {
  if (seconds_ <= 0 || seen.rehearsal.empty()) return Next::kEnd;
  if (asked_ == 0) first_asked_at_ = now;
  const double spent = now - first_asked_at_;
  if (asked_ > 0 && !books.HasRehearsed(asked_)) return spent > seconds_ ? Next::kEnd : Next::kWait;
  const bool repeats = twice_ && asked_ == 1 && seen.epoch_cut_after && spent < seconds_ / 4;
  if (asked_ > 0 && !repeats) return Next::kEnd;
  ++asked_;
  return Next::kAsk;
}

void BookUnfinishedRehearsal(double waited, Measurement& result) {
  Observed& seen = result.observed;
  if (seen.epochs_seen > 1 && seen.epoch_cut_after) {
    seen.rehearsal = "done";  // It was the second that did not end.
    return;
  }
  seen.rehearsal = "unfinished";
  if (!seen.epoch_cut_after || !seen.epoch_steps) return;
  AddOverhead(result,
              seen.doing == "evaluation" ? &Measurement::evaluation_seconds
                                         : &Measurement::epoch_change_seconds,
              waited / static_cast<double>(*seen.epoch_steps));
}

}  // namespace autotune
