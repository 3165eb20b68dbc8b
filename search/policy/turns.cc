#include "search/policy/turns.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/domain/objective.h"
#include "search/domain/retiming.h"
#include "search/policy/cost_model.h"

namespace autotune {
namespace {

// One start shows what recurs beside the steps only to about this share of it.
constexpr double kOverheadDoubt = 0.25;

// The half-width that this adds to the logarithm of a ratio with the first of the runs.
double DoubtBesideSteps(const std::vector<Measurement>& runs) {
  double most = 0;
  for (size_t i = 1; i < runs.size(); ++i)
    most = std::max(most, std::hypot(ShareBesideSteps(runs[i]), ShareBesideSteps(runs.front())));
  return kOverheadDoubt * most;
}

// More passes in one process would never narrow the doubt about what recurs.
bool MayShareProcess(const std::vector<Measurement>& probes, const Liveness& liveness) {
  double lead = 0;
  for (const Measurement& probe : probes) {
    if (!liveness.CanSwitch(probes.front().config, probe.config)) return false;
    lead = std::max(lead, std::log(WorkRate(probe) / WorkRate(probes.front())));
  }
  return DoubtBesideSteps(probes) <= std::max(kTie, lead / 2);
}

}  // namespace

Turns::Turns(Confirmation& confirmation, std::vector<Measurement> probes, Liveness liveness)
    : confirmation_(confirmation), probes_(std::move(probes)), liveness_(std::move(liveness)) {
  for (const Measurement& probe : probes_) searched_rates_.push_back(WorkRate(probe));
  StartAnew();
}

void Turns::StartAnew() {
  playing_.clear();
  std::vector<Measurement> probes;
  for (size_t finalist = 0; finalist < probes_.size(); ++finalist) {
    if (confirmation_.HasFailed(finalist)) continue;
    playing_.push_back(finalist);
    probes.push_back(probes_[finalist]);
  }
  starts_.assign(playing_.size(), std::nullopt);
  shares_process_ = playing_.size() > 1 && MayShareProcess(probes, liveness_);
  takes_turns_ = playing_.size() > 1 && (shares_process_ || may_start_beside_);
  has_paid_for_starts_ = false;
  passes_.clear();
  pass_.clear();
  passes_done_ = 0;
}

// The first finalist is the baseline, and the second the leader, which begins. Where next to
// nothing recurs, the baseline's own start would add nothing.
std::optional<size_t> Turns::NextToStart() const {
  const bool is_baseline_last = shares_process_ || confirmation_.rounds_done() % 2 == 0;
  for (size_t i = 0; i < starts_.size(); ++i) {
    const size_t place = is_baseline_last ? (i + 1) % starts_.size() : i;
    const bool is_spared = place == 0 && shares_process_ && takes_turns_ &&
                           !probes_[playing_[0]].spared_seconds &&
                           DoubtBesideSteps(Starts()) < kTie / 2;
    if (!starts_[place] && !is_spared) return place;
  }
  return std::nullopt;
}

std::vector<Measurement> Turns::Starts() const {
  std::vector<Measurement> starts;
  starts.reserve(starts_.size());
  for (size_t place = 0; place < starts_.size(); ++place)
    starts.push_back(starts_[place].value_or(probes_[playing_[place]]));
  return starts;
}

// Every other pass runs backwards, so that a drift of the host favours nobody.
size_t Turns::WhoseTurn() const {
  return passes_done_ % 2 == 0 ? pass_.size() : playing_.size() - 1 - pass_.size();
}

std::optional<Trial> Turns::Next() const {
  const std::optional<Config> plain = confirmation_.Next();
  if (!plain) return std::nullopt;
  Trial trial{.config = *plain, .purpose = Purpose::kConfirm};
  if (!liveness_.takes_turns) return trial;
  const std::optional<size_t> start = NextToStart();
  trial.config = probes_[playing_[start.value_or(WhoseTurn())]].config;
  if (!start) {
    trial.process = Process::kTurn;
  } else if (takes_turns_) {
    trial.process = StartsBeside() ? Process::kBeside : Process::kNew;
    const Measurement& earlier = probes_[playing_[*start]];
    const bool is_first = confirmation_.rounds_done() == 0 && !IsWithinRound();
    trial.is_brief = !is_first && earlier.is_held && !earlier.spared_seconds;
    if (trial.is_brief) trial.seconds_to_see = earlier.settling_seconds.value_or(0);
  }
  return trial;
}

bool Turns::StartsBeside() const { return takes_turns_ && !shares_process_ && IsWithinRound(); }

bool Turns::IsWithinRound() const {
  const bool has_started = std::ranges::any_of(starts_, [](auto& run) { return run.has_value(); });
  return has_paid_for_starts_ ? !pass_.empty() : has_started;
}

std::vector<Measurement> Turns::Tell(const Measurement& result) {
  if (!liveness_.takes_turns) {
    confirmation_.Tell(result);
    return {result};
  }
  const std::optional<size_t> start = NextToStart();
  return start ? TellStart(*start, result) : TellTurn(result);
}

// Only a start is charged with a failure. That of a turn may come from the turns before it.
std::vector<Measurement> Turns::TellStart(size_t place, const Measurement& result) {
  if (result.ok()) {
    starts_[place] = probes_[playing_[place]] = result;
    takes_turns_ &= result.is_held;
    return takes_turns_ || NextToStart() ? std::vector<Measurement>() : RoundOfStarts();
  }
  // It may have waited for a lock that one of the others holds.
  if (result.status == Status::kTimeout && StartsBeside()) {
    takes_turns_ = may_start_beside_ = false;
    return {};
  }
  confirmation_.Tell(result);
  playing_.erase(playing_.begin() + static_cast<ptrdiff_t>(place));
  starts_.erase(starts_.begin() + static_cast<ptrdiff_t>(place));
  takes_turns_ = false;
  std::vector<Measurement> runs = NextToStart() ? std::vector<Measurement>() : RoundOfStarts();
  runs.push_back(result);
  return runs;
}

std::vector<Measurement> Turns::TellTurn(const Measurement& result) {
  if (!result.ok()) return EndTurns();
  pass_.push_back(AtPaceOf(result, Starts()[WhoseTurn()]));
  if (pass_.size() < playing_.size()) return {};
  if (passes_done_++ % 2 == 1) std::ranges::reverse(pass_);
  passes_.push_back(std::exchange(pass_, {}));
  if (!HasEnoughPasses()) return {};
  return shares_process_ && PassesAgreeWithStarts() ? RoundOfEachPass() : EndTurns();
}

// Long steps get only as many passes as are cheap beside the starts.
bool Turns::HasEnoughPasses() const {
  constexpr size_t kMostPasses = 6;
  if (shares_process_) return passes_done_ >= kLeastRounds;
  double seconds_left = 0;
  for (const Measurement& start : Starts()) seconds_left += SecondsToRepeat(start) / 2;
  for (const Pass& pass : passes_) {
    for (const Measurement& turn : pass) seconds_left -= turn.wall_seconds.value_or(0);
  }
  return passes_done_ % 2 == 0 && (passes_done_ >= kMostPasses || seconds_left <= 0);
}

std::vector<Measurement> Turns::EndTurns() {
  if (shares_process_ && !PassesAgreeWithStarts()) passes_.clear();
  if (!has_paid_for_starts_ && passes_.size() < (shares_process_ ? 1 : 2)) {
    liveness_.knobs.clear();
    takes_turns_ = false;
    return NextToStart() ? std::vector<Measurement>() : RoundOfStarts();
  }
  std::vector<Measurement> runs = shares_process_ ? RoundOfEachPass() : RoundOfAllPasses();
  StartAnew();
  return runs;
}

std::vector<double> Turns::LogRatios(size_t place) const {
  std::vector<double> logs;
  logs.reserve(passes_.size());
  for (const Pass& pass : passes_)
    logs.push_back(std::log(WorkRate(pass[place]) / WorkRate(pass.front())));
  return logs;
}

// A knob may act otherwise in a running script than from its start, and then only starts count.
bool Turns::PassesAgreeWithStarts() const {
  constexpr double kBeyondNoise = 1.5;
  if (has_paid_for_starts_ || passes_.empty()) return true;
  const std::vector<Measurement> starts = Starts();
  for (size_t place = 1; place < starts.size(); ++place) {
    const double fresh = std::log(WorkRate(starts[place]) / WorkRate(starts.front()));
    if (std::abs(Mean(LogRatios(place)) - fresh) > std::log(kBeyondNoise)) return false;
  }
  return true;
}

void Turns::AddCostOfStarts(std::vector<Measurement>& round) {
  if (std::exchange(has_paid_for_starts_, true)) return;
  for (size_t place = 0; place < round.size(); ++place) {
    const std::optional<Measurement>& start = starts_[place];
    if (!start) continue;
    Measurement& run = round[place];
    run.wall_seconds = run.wall_seconds.value_or(0) + start->wall_seconds.value_or(0);
    run.seen_seconds = run.seen_seconds.value_or(0) + start->seen_seconds.value_or(0);
    run.steps_seen = run.steps_seen.value_or(0) + start->steps_seen.value_or(0);
  }
}

std::vector<Measurement> Turns::RoundOfEachPass() {
  std::vector<Measurement> runs;
  for (Pass& pass : std::exchange(passes_, {})) {
    if (!confirmation_.Next()) break;
    AddCostOfStarts(pass);
    confirmation_.TellPassInOneProcess(pass, DoubtBesideSteps(pass));
    runs.insert(runs.end(), pass.begin(), pass.end());
  }
  return runs;
}

// A finalist was chosen for a probe that was lucky if anything. If its new process is further ahead
// still, processes differ by that much.
double Turns::LeadBeyondSearch(size_t place) const {
  const double searched = searched_rates_[playing_[place]] / searched_rates_[playing_.front()];
  return std::max(0.0, Mean(LogRatios(place)) - std::log(searched));
}

// Other work on the host comes in bursts, so the passes at either extreme are left out.
std::vector<Measurement> Turns::RoundOfAllPasses() {
  constexpr size_t kFewestToTrim = 4;
  const std::vector<Pass> all = passes_;
  if (passes_.size() >= kFewestToTrim) {
    std::ranges::sort(passes_, {},
                      [](const Pass& pass) { return WorkRate(pass[1]) / WorkRate(pass[0]); });
    passes_ = {passes_.begin() + 1, passes_.end() - 1};
  }
  std::vector<Measurement> round;
  double doubt = 0;
  for (size_t place = 0; place < playing_.size(); ++place) {
    std::vector<Measurement> turns;
    turns.reserve(passes_.size());
    for (const Pass& pass : passes_) turns.push_back(pass[place]);
    std::optional<double>& cost = round.emplace_back(PoolTurns(turns)).wall_seconds;
    cost = 0;
    for (const Pass& pass : all) *cost += pass[place].wall_seconds.value_or(0);
    doubt = std::max(doubt,
                     std::hypot(2 * StandardError(LogRatios(place)), 2 * LeadBeyondSearch(place)));
  }
  AddCostOfStarts(round);
  confirmation_.TellTurnsOfProcesses(round, std::hypot(doubt, DoubtBesideSteps(round)));
  return round;
}

std::vector<Measurement> Turns::RoundOfStarts() {
  const std::vector<Measurement> round = Starts();
  for (const Measurement& run : round) confirmation_.Tell(run);
  StartAnew();
  return round;
}

}  // namespace autotune
