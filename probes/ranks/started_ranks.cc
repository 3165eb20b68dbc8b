#include "probes/ranks/started_ranks.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "probes/ranks/cluster/remote_ranks.h"
#include "probes/ranks/local/local_ranks.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/system/process/interrupt.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {

namespace {

std::unique_ptr<Ranks> Launch(const BoundTrial& bound, const Config& config,
                              const std::filesystem::path& scratch) {
  if (!bound.cluster) {
    return std::make_unique<LocalRanks>(bound.make_spec({scratch, bound.gpus}), scratch);
  }
  return std::make_unique<RemoteRanks>(*bound.cluster, Count(config, knob::kNodes),
                                       bound.users_launcher, bound.make_spec, scratch);
}

bool NeedsNewProcesses(const Config& from, const Config& to) {
  return !std::ranges::equal(std::views::keys(from), std::views::keys(to)) ||
         std::ranges::any_of(Difference(to, from), [](const auto& change) {
           const Knob* knob = FindKnob(change.first);
           return knob == nullptr || knob->rebuild == Rebuild::kProcess;
         });
}

}  // namespace

// A confirmation and a soak are to show what a real start gives.
bool MayShareProcesses(const Trial& trial) {
  return trial.purpose == Purpose::kExplore || trial.purpose == Purpose::kMeasure;
}

StartedRanks::StartedRanks(const BoundTrial& bound, const Config& config)
    : ranks_(Launch(bound, config, scratch_.path())),
      is_paced_(bound.is_paced),
      pacer_(bound.cluster != nullptr),
      configs_{config} {}

bool StartedRanks::CanSwitchTo(const Trial& trial) const {
  // A config is timed again in order to learn how processes differ.
  const bool is_repeat = std::ranges::count(configs_, trial.config) > 0;
  return is_paced_ && MayShareProcesses(trial) && !is_repeat &&
         pacer_.BacklogSeconds() < startup_seconds_ &&
         !NeedsNewProcesses(configs_.back(), trial.config);
}

void StartedRanks::SwitchTo(const Config& config) {
  configs_.push_back(config);
  ranks_->Send(protocol::AsLine(
      protocol::Message(protocol::Apply{trial(), pacer_.until_step(), KnobsAsJson(config)})));
  pacer_.BeginTrial();
  ranks_->Send(protocol::AsLine(protocol::Message(protocol::Allow{pacer_.until_step()})));
}

bool StartedRanks::Hold(double seconds) {
  ranks_->Send(protocol::AsLine(protocol::Message(protocol::Hold())));
  size_t held = 0;
  for (const Stopwatch waiting; waiting.Seconds() < seconds && !Interrupted();) {
    std::this_thread::sleep_for(kTick);
    const RankStatus status = Poll();
    for (const nlohmann::json& event : status.events) {
      if (!event.contains("event") || event["event"] != protocol::Held::kName) continue;
      held_at_step_ = ReadFields<protocol::Held>(event).next_step;
      ++held;
    }
    if (status.connected == 0 || !status.exits.empty()) return false;
    if (held >= status.connected) return true;
  }
  return false;
}

void StartedRanks::GoOnWith(const Config& config, const nlohmann::json& values) {
  configs_.push_back(config);
  ranks_->Send(
      protocol::AsLine(protocol::Message(protocol::Apply{trial(), held_at_step_, values})));
}

void StartedRanks::AllowMoreSteps() {
  if (!is_paced_ || !pacer_.Extend()) return;
  ranks_->Send(protocol::AsLine(protocol::Message(protocol::Allow{pacer_.until_step()})));
}

void StartedRanks::NoteSwitchable() {
  if (!startup_seconds_) startup_seconds_ = clock_.Seconds();
}

}  // namespace autotune
