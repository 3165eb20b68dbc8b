#include "probes/steps/step_feed.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/input_error.h"
#include "base/strings.h"

namespace autotune {

namespace {

// The first line of an error. NCCL's says only that a call failed, and a later one says why.
std::string CauseIn(const std::string& message) {
  const std::vector<std::string> lines = Split(message, '\n');
  const auto heading = std::ranges::find(lines, "Last error:");
  const bool says_more = lines.end() - heading > 1 && !heading[1].empty();
  return says_more ? lines.front() + " Last error: " + heading[1] : lines.front();
}

void Append(const Audit& part, Audit& whole) {
  std::ranges::copy(part.samples, std::back_inserter(whole.samples));
  std::ranges::copy(part.draws, std::back_inserter(whole.draws));
  std::ranges::copy(part.updates, std::back_inserter(whole.updates));
  std::ranges::copy(part.saved, std::back_inserter(whole.saved));
}

}  // namespace

void StepFeed::ReadOutput(const Metric& metric, int64_t samples) {
  metric_ = metric;
  reading_.samples = samples;
}

std::vector<protocol::Step> StepFeed::TakeEvents(const std::vector<nlohmann::json>& events,
                                                 size_t connected) {
  std::vector<protocol::Step> steps;
  connected_ = connected;
  for (const nlohmann::json& event : events) {
    try {
      Handle(event, steps);
    } catch (const std::exception& error) {
      Fail({Status::kFailed, std::string("it sent a malformed event: ") + error.what()});
    }
  }
  return steps;
}

std::vector<protocol::Step> StepFeed::TakeLines(const std::vector<std::string>& lines,
                                                bool all_ended, double now) {
  std::vector<protocol::Step> steps;
  for (const std::string& line : lines) {
    std::optional<Metric::Reading> printed;
    try {
      printed = metric_->Read(line, reading_.samples);
    } catch (const InputError& error) {
      Fail({Status::kFailed,
            fmt::format("--metric cannot get through a line of its output, since {}. Take out a "
                        "repetition that stands within another",
                        error.what())});
      break;
    }
    if (!printed) continue;
    const Metric::Reading refined = refiner_.Refine(*printed, now);
    ready_ = true;
    reading_.step_seconds = refined.step_seconds;
    // The figures before the first refined one would pull the mean towards the rounded value.
    reading_.is_warm_up = observed_.metric_rounding && refined.rounding < printed->rounding &&
                          !std::exchange(has_refined_, true);
    observed_.metric_rounding =
        refined.rounding > 0 ? std::optional(refined.rounding) : std::nullopt;
    ++reading_.index;
    if (on_report_) on_report_(reading_);
    steps.push_back(reading_);
  }
  // A single figure at the end is the command's own summary, and no warm-up.
  if (all_ended && reading_.index == 1) steps.push_back(reading_);
  return steps;
}

void StepFeed::Handle(const nlohmann::json& event, std::vector<protocol::Step>& steps) {
  const nlohmann::json& version = event.at("version");
  if (version != protocol::kVersion && version != protocol::kOldestVersion) {
    Fail({Status::kFailed,
          fmt::format("it speaks version {} of the protocol, not {} or {}", version.dump(),
                      protocol::kOldestVersion, protocol::kVersion)});
    return;
  }
  const std::string name = event.at("event");
  const int64_t rank = event.value("rank", 0);
  const std::string host = event.value("host", "");
  if (!host.empty()) {
    hosts_[rank] = host;
    host_names_.insert(host);
    observed_.knobs[knob::kNodes] = std::ssize(host_names_);
  }
  if (name == protocol::Applied::kName) {
    if (ReadFields<protocol::Applied>(event).trial == trial_) switched_.insert(rank);
  } else if (name == protocol::Error::kName) {
    const auto error = ReadFields<protocol::Error>(event);
    Fail({error.out_of_memory ? Status::kOutOfMemory : Status::kFailed, CauseIn(error.message)});
  } else if (trial_ > 0 && !switched_.contains(rank)) {
    return;  // It belongs to the trial before.
  } else if (name == protocol::Ready::kName) {
    const auto ready = ReadFields<protocol::Ready>(event);
    ready_ = true;
    ++progress_[rank];
    // Processes that train side by side without a process group each take themselves for the only.
    ranks_ = std::max({ranks_, ready.ranks, connected_});
    promised_ends_ += ready.reports_end;
    can_switch_ += ready.can_switch;
  } else if (name == protocol::Step::kName) {
    AddStep(ReadFields<protocol::Step>(event), steps);
  } else if (name == protocol::Facts::kName) {
    NoteFacts(ReadFields<protocol::Facts>(event), host);
  } else if (name == protocol::Compiling::kName) {
    compiling_.erase(rank);
    if (ReadFields<protocol::Compiling>(event).active) compiling_.insert(rank);
  } else if (name == protocol::Device::kName) {
    NoteDevice(ReadFields<protocol::Device>(event), host);
  } else if (name == protocol::End::kName) {
    const auto end = ReadFields<protocol::End>(event);
    ++reported_ends_;
    clean_ends_ += end.failed == false;
    reported_crash_ |= end.failed == true;
    closing_seconds_ = std::max(closing_seconds_, end.closing_seconds);
  } else if (name == protocol::Samples::kName) {
    repeats_.Add(rank, ReadFields<protocol::Samples>(event));
  } else if (name == protocol::Lines::kName) {
    slow_lines_[rank] = ReadFields<protocol::Lines>(event).lines;
  } else if (name == protocol::kScriptEvent && rank == 0) {
    observed_.script = ReadFields<ScriptSurvey>(event);
  } else if (name == protocol::kAuditEvent) {
    Append(ReadFields<Audit>(event), observed_.audit);
  } else if (name == protocol::kTraceEvent) {
    Append(ReadFields<StepTrace>(event), observed_.trace);
  }
}

void StepFeed::AddStep(const protocol::Step& step, std::vector<protocol::Step>& steps) {
  ready_ = true;
  ++progress_[step.rank];
  if (!first_index_) first_index_ = step.index;
  if (on_report_) on_report_(step);
  if (step.sync_seconds && step.compute_seconds) {
    compute_seconds_[step.rank].push_back(*step.compute_seconds);
  }
  if (step.trial != trial_) {
    Fail({Status::kFailed,
          fmt::format("it sent a step of trial {} in trial {}", step.trial, trial_)});
  } else if (step.loss_finite == false) {
    Fail({Status::kNonFinite,
          fmt::format("the loss was not finite by step {}", step.index + 1 - *first_index_)});
  } else if (step.samples <= 0 || step.step_seconds <= 0 || step.tokens.value_or(1) <= 0) {
    Fail({Status::kFailed, "it reported a step without samples or without time"});
  } else if (auto whole = joiner_.Add(step, ranks_)) {
    const auto once = [sharing = static_cast<int64_t>(ranks_ / replicas())](int64_t count) {
      return std::max<int64_t>(1, count / sharing);
    };
    whole->samples = once(whole->samples);
    if (whole->tokens) whole->tokens = once(*whole->tokens);
    if (whole->positions) whole->positions = once(*whole->positions);
    steps.push_back(*whole);
  }
}

void StepFeed::NoteFacts(const protocol::Facts& facts, const std::string& host) {
  for (const auto& [key, value] : facts.observed) {
    observed_.Set(key, value.is_string() ? value.get<std::string>() : ParseValue(value.dump()));
  }
  if (!facts.observed.contains("torch") || host.empty()) return;
  torch_.emplace(observed_.torch, host);
  if (torch_.size() == 1) return;
  std::vector<std::string> versions;
  versions.reserve(torch_.size());
  for (const auto& [version, where] : torch_)
    versions.push_back(fmt::format("{} on {}", version, where));
  observed_.torch_by_host = fmt::format("{}", fmt::join(versions, ", "));
  observed_.torch = torch_.begin()->first;  // Whichever rank speaks last.
}

void StepFeed::NoteDevice(const GpuReport& report, const std::string& host) {
  if (report.allocator_retries > observed_.allocator_retries.value_or(0)) {
    observed_.allocator_retries = report.allocator_retries;
  }
  if (host_of_gpus_.value_or(host) != host) return;
  host_of_gpus_ = host;
  std::vector<GpuReport>& reports = observed_.gpu_reports;
  std::erase_if(reports, [&](const GpuReport& earlier) {
    return earlier.uuid == report.uuid && (!report.uuid.empty() || earlier.index == report.index);
  });
  reports.push_back(report);
  std::ranges::sort(reports, {},
                    [](const GpuReport& gpu) { return std::pair(gpu.index, gpu.uuid); });
  observed_.gpus.clear();
  for (const GpuReport& gpu : reports) {
    if (!gpu.uuid.empty()) observed_.gpus += (observed_.gpus.empty() ? "" : ",") + gpu.uuid;
  }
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

void StepFeed::ObserveRepeats(Observed& observed) const {
  if (const int64_t copies = repeats_.CopiesByWorkers(); copies > 1)
    observed.copies_by_workers = std::max(copies, Count(observed.knobs, knob::kWorkers));
  // The ranks of one replica are meant to share their samples, and are counted once already.
  if (const int64_t copies = repeats_.CopiesByRanks(); copies > 1 && replicas() == ranks_)
    observed.copies_by_ranks = copies;
}

std::vector<SlowLine> StepFeed::SlowLines() const {
  std::vector<SlowLine> slowest;
  for (const auto& [rank, lines] : slow_lines_) {
    if (!lines.empty() && (slowest.empty() || lines.front().seconds > slowest.front().seconds))
      slowest = lines;
  }
  return slowest;
}

// The first failure stands, except that running out of memory explains the others.
void StepFeed::Fail(const TrialEnd& end) {
  if (!failure_ || end.status == Status::kOutOfMemory) failure_ = end;
}

}  // namespace autotune
