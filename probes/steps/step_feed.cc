#include "probes/steps/step_feed.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"

namespace autotune {

void StepFeed::ReadOutput(const Metric& metric, int64_t samples) {
  metric_ = metric;
  reading_.samples = samples;
}

std::vector<protocol::Step> StepFeed::Take(const RankStatus& status) {
  std::vector<protocol::Step> steps;
  connected_ = status.connected;
  if (!metric_) {
    for (const nlohmann::json& event : status.events) {
      try {
        Handle(event, steps);
      } catch (const nlohmann::json::exception& error) {
        Fail({Status::kFailed, std::string("it sent a malformed event: ") + error.what()});
      }
    }
    return steps;
  }
  for (const std::string& line : status.lines) {
    const std::optional<double> seconds = metric_->StepSeconds(line, reading_.samples);
    if (!seconds) continue;
    ready_ = true;
    reading_.step_seconds = *seconds;
    ++reading_.index;
    if (on_report_) on_report_(reading_);
    steps.push_back(reading_);
  }
  // A single figure at the end is the command's own summary, and no warm-up.
  if (status.all_ended && reading_.index == 1) steps.push_back(reading_);
  return steps;
}

void StepFeed::Handle(const nlohmann::json& event, std::vector<protocol::Step>& steps) {
  if (event.at("version") != protocol::kVersion) {
    Fail({Status::kFailed, fmt::format("it speaks version {} of the protocol, not {}",
                                       event.at("version").dump(), protocol::kVersion)});
    return;
  }
  const std::string name = event.at("event");
  if (event.contains("host")) {
    host_names_.insert(hosts_[event.value("rank", 0)] = event.at("host"));
    observed_.knobs[knob::kNodes] = std::ssize(host_names_);
  }
  if (name == "ready" || name == "step") {
    ready_ = true;
    ++progress_[event.value("rank", 0)];
  }
  if (name == "ready") {
    // Processes that train side by side without a process group each take themselves for the only.
    ranks_ = std::max({ranks_, event.value("ranks", size_t{1}), connected_});
    promised_ends_ += event.value("reports_end", false);
  } else if (name == "end") {
    ++reported_ends_;
    clean_ends_ += !event.value("failed", true);
    reported_crash_ |= event.value("failed", false);
  } else if (name == "compiling") {
    compiling_ = event.at("active");
  } else if (name == "facts") {
    NoteFacts(event);
  } else if (name == "error") {
    const std::string message = event.at("message");
    Fail({event.value("out_of_memory", false) ? Status::kOutOfMemory : Status::kFailed,
          Split(message, '\n').front()});
  } else if (name == "step") {
    const protocol::Step step = protocol::ParseStep(event);
    if (on_report_) on_report_(step);
    if (step.sync_seconds && step.compute_seconds)
      compute_seconds_[step.rank].push_back(*step.compute_seconds);
    if (!step.loss_finite) {
      Fail({Status::kNonFinite, fmt::format("the loss was not finite by step {}", step.index + 1)});
    } else if (step.samples <= 0 || step.step_seconds <= 0) {
      Fail({Status::kFailed, "it reported a step without samples or without time"});
    } else if (const auto whole = joiner_.Add(step, ranks_)) {
      steps.push_back(*whole);
    }
  }
}

void StepFeed::NoteFacts(const nlohmann::json& event) {
  const nlohmann::json& facts = event.at("observed");
  for (const auto& [key, value] : facts.items()) {
    observed_.Set(key, value.is_string() ? value.get<std::string>() : ParseValue(value.dump()));
  }
  if (!facts.contains("torch") || !event.contains("host")) return;
  torch_.emplace(observed_.torch, event.at("host"));
  if (torch_.size() == 1) return;
  std::vector<std::string> versions;
  versions.reserve(torch_.size());
  for (const auto& [version, host] : torch_)
    versions.push_back(fmt::format("{} on {}", version, host));
  observed_.torch_by_host = fmt::format("{}", fmt::join(versions, ", "));
  observed_.torch = torch_.begin()->first;  // Whichever rank speaks last.
}

bool StepFeed::HasCrashed() const {
  return reported_crash_ || promised_ends_ > reported_ends_ + connected_;
}

std::vector<int64_t> StepFeed::RanksBehind() const {
  constexpr size_t kMostNamed = 16;
  size_t furthest = 0;
  for (const auto& [rank, count] : progress_) furthest = std::max(furthest, count);
  std::vector<int64_t> ranks;
  for (int64_t rank = 0; std::cmp_less(rank, ranks_) && furthest > 0 && ranks.size() < kMostNamed;
       ++rank) {
    if (!progress_.contains(rank) || progress_.at(rank) < furthest) ranks.push_back(rank);
  }
  return ranks;
}

void StepFeed::ObserveSlowestRank(Observed& observed) const {
  if (compute_seconds_.size() < 2) return;
  std::vector<std::pair<double, int64_t>> ranks;
  ranks.reserve(compute_seconds_.size());
  for (const auto& [rank, seconds] : compute_seconds_) ranks.emplace_back(Median(seconds), rank);
  std::ranges::sort(ranks);
  const double usual = ranks[(ranks.size() - 1) / 2].first;
  if (usual <= 0) return;
  const auto& [seconds, rank] = ranks.back();
  observed.slowest_rank = rank;
  observed.slowest_rank_ratio = std::round(100 * seconds / usual) / 100;
  if (hosts_.contains(rank)) observed.slowest_host = hosts_.at(rank);
}

// The first failure stands, except that running out of memory explains the others.
void StepFeed::Fail(const TrialEnd& end) {
  if (!failure_ || end.status == Status::kOutOfMemory) failure_ = end;
}

}  // namespace autotune
