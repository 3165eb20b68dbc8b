#include "search/domain/retiming.h"

namespace autotune {
namespace {

// Repeated samples count each time here, since a turn cannot see them.
double StepRate(const Measurement& run, bool in_tokens) {
  const Observed& seen = run.observed;
  const auto copies =
      static_cast<double>(seen.copies_by_workers.value_or(1) * seen.copies_by_ranks.value_or(1));
  const double rate = in_tokens ? run.tokens_per_second.value_or(0) : run.samples_per_second;
  return copies * rate / (1 - ShareBesideSteps(run));
}

Measurement Retimed(const Measurement& turn, Measurement run, bool scales_overheads) {
  const double ratio = StepRatio(turn, run);
  const double before = SecondsAllTold(run);
  run.step_seconds *= ratio;
  for (const MeasurementField& overhead : kOverheadFields) {
    if (auto& seconds = run.*overhead.member; seconds && scales_overheads) *seconds *= ratio;
  }
  for (const MeasurementField& phase : kPhaseFields) {
    std::optional<double>& seconds = run.*phase.member;
    seconds = turn.*phase.member;
    if (seconds) *seconds *= run.step_seconds / turn.step_seconds;
  }
  const double factor = SecondsAllTold(run) / before;
  SlowDown(run, factor);
  if (run.work_per_second) *run.work_per_second /= factor;
  run.interval = turn.interval;
  if (run.interval) {
    const double scale = run.samples_per_second / turn.samples_per_second;
    *run.interval = {scale * run.interval->low, scale * run.interval->high};
  }
  run.steps_seen = turn.steps_seen;
  run.seen_seconds = turn.seen_seconds;
  run.wall_seconds = turn.wall_seconds;
  run.lingered_seconds.reset();
  ForecastRun(run);
  return run;
}

}  // namespace

double StepRatio(const Measurement& turn, const Measurement& run) {
  const bool in_tokens = turn.tokens_per_second && run.tokens_per_second;
  return StepRate(run, in_tokens) / StepRate(turn, in_tokens);
}

double ShareBesideSteps(const Measurement& run) {
  return 1 - run.step_seconds / SecondsAllTold(run);
}

Measurement WithStepsOf(const Measurement& turn, Measurement run) {
  return Retimed(turn, std::move(run), /*scales_overheads=*/false);
}

Measurement AtPaceOf(const Measurement& turn, Measurement run) {
  return Retimed(turn, std::move(run), /*scales_overheads=*/true);
}

}  // namespace autotune
