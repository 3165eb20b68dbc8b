#include "probes/ranks/trial_watch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <string>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include "base/humanize.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "probes/ranks/first_step_watch.h"
#include "probes/ranks/rehearsal_watch.h"
#include "probes/steps/books.h"
#include "probes/steps/occasions.h"
#include "probes/steps/step_feed.h"
#include "probes/system/hardware/gpu_choice.h"
#include "probes/system/process/child_log.h"
#include "probes/system/process/interrupt.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

constexpr double kMostOutputBytes = 256 << 20;
// A probe that is close to its memory limit may still write its logs.
constexpr double kLeastWriteCap = 16 << 20;

class TrialWatch {
 public:
  TrialWatch(const Trial& trial, const BoundTrial& bound, const Supervision& supervision,
             StartedRanks& ranks)
      : trial_(trial),
        bound_(bound),
        supervision_(supervision),
        ranks_(ranks),
        log_(ranks.log()),
        first_step_(log_, bound.metric.has_value(), supervision.on_note),
        feed_(ranks.trial(), bound.ranks, supervision.on_report),
        books_(trial, /*patiently=*/bound.is_users && ranks.trial() == 0),
        rehearsal_(bound.rehearsal_seconds, /*twice=*/trial.purpose == Purpose::kSoak) {
    feed_.SetRanksPerReplica(DevicesUsed(trial.config) / Count(trial.config, knob::kReplicas));
    if (bound.metric) {
      feed_.ReadOutput(*bound.metric, bound.samples_per_step.value_or(GlobalBatch(trial.config)));
    }
  }

  std::optional<Measurement> Run() {
    while (!Interrupted()) {
      std::this_thread::sleep_for(kTick);
      if (const auto end = Poll()) return Conclude(*end);
      ranks_.AllowMoreSteps();
      if (supervision_.on_tick) supervision_.on_tick();
    }
    return std::nullopt;
  }

 private:
  std::optional<TrialEnd> Poll() {
    const double before = std::exchange(now_, clock_.Seconds());
    if (feed_.compiling()) {
      compiling_seconds_ += now_ - before;
      compiling_since_step_ += now_ - before;
    }
    status_ = ranks_.Poll();
    for (const protocol::Step& step : bound_.metric
                                          ? feed_.TakeLines(status_.lines, status_.all_ended, now_)
                                          : feed_.TakeEvents(status_.events, status_.connected)) {
      Add(step);
    }
    if (feed_.has_begun()) {
      if (!device_bytes_) NotePeak(status_.peak_bytes, feed_.observed().doing);
      peak_bytes_ = std::max(peak_bytes_, status_.peak_bytes);
    }
    if (feed_.can_switch()) ranks_.NoteSwitchable();
    if (feed_.ready() && !ready_at_) {
      ready_at_ = now_;
      compiling_since_step_ = 0;
    }
    if (AwaitsFirstStep()) first_step_.Look(now_, status_.has_framework, status_.all_ended);
    if (auto end = OverMemory()) return end;
    if (auto end = OverWrites()) return end;
    if (status_.output_bytes > kMostOutputBytes) {
      return TrialEnd{Status::kFailed,
                      "its output passed the limit of " + FormatBytes(kMostOutputBytes)};
    }
    // When one rank dies its peers report broken connections. The death is the cause.
    for (const RankExit& ending : status_.exits) {
      if (WIFSIGNALED(ending.exit.wait_status)) return Ended(ending);
    }
    if (!status_.lost.empty()) return TrialEnd{Status::kFailed, status_.lost};
    if (feed_.failure()) return feed_.failure();
    for (const RankExit& ending : status_.exits) {
      if (!ending.exit.clean()) return Ended(ending);
    }
    if (feed_.HasCrashed()) {
      // The exit status, if one comes, says more; and a wrapper has yet to pass the traceback on.
      constexpr double kGraceSeconds = 5;
      if (!crashed_at_) crashed_at_ = now_;
      if (!status_.all_ended && now_ < *crashed_at_ + kGraceSeconds) return std::nullopt;
      return HiddenCrash();
    }
    if (IsOutOfSteps() || IsOver()) return TrialEnd{};
    if (status_.all_ended && has_seen_enough_) return TrialEnd{};
    if (status_.all_ended && books_.HasSample()) return EndedByItself();
    if (AwaitsFirstStep() && first_step_.is_in_vain() && !supervision_.limits.insists_on_steps) {
      return TrialEnd{Status::kFailed,
                      "nothing was measured: it trains, but no steps were seen (to wait longer for "
                      "one, give --startup-timeout)" +
                          WhyNoSteps()};
    }
    if (!status_.all_ended) {
      const std::optional<TrialEnd> late = OverTime();
      return late && !status_.silent.empty() ? TrialEnd{Status::kFailed, status_.silent} : late;
    }
    return TrialEnd{Status::kFailed,
                    fmt::format("nothing was measured: it ended before its {} step{}",
                                steps_ == 0 ? "first" : "second", WhyNoSteps())};
  }

  bool AwaitsFirstStep() const { return bound_.is_users && !feed_.ready() && ranks_.trial() == 0; }

  void NotePeak(double bytes, const std::string& doing) {
    constexpr double kClearRise = 1.05;
    if (bytes < kClearRise * noted_peak_) return;
    noted_peak_ = bytes;
    peak_in_ = doing;
  }

  // The hook rehearses an audited run unasked, after its fourth step.
  bool IsAuditOver() {
    constexpr size_t kLeastSteps = 4;
    constexpr size_t kMostSteps = 40;
    has_seen_enough_ = steps_ >= kLeastSteps && books_.HasSample();
    const std::string& rehearsal = feed_.observed().rehearsal;
    return has_seen_enough_ && (rehearsal.empty() || rehearsal == "done" || steps_ > kMostSteps);
  }

  bool IsOver() {
    if (trial_.auditing != Auditing::kNot) return IsAuditOver();
    if (trial_.tracing != Tracing::kNot) {
      has_seen_enough_ = feed_.observed().trace.is_whole && books_.HasSample();
      return has_seen_enough_;
    }
    constexpr size_t kStepsPerJudging = 50;  // To judge many short steps takes CPU time from them.
    if (!has_seen_enough_ &&
        (steps_ > judged_steps_ + judged_steps_ / kStepsPerJudging || status_.all_ended)) {
      judged_steps_ = steps_;
      has_seen_enough_ = books_.HasSeenEnough(feed_.observed());
    }
    if (!has_seen_enough_) return false;
    const auto next = rehearsal_.Advance(books_, feed_.observed(), now_ - compiling_seconds_);
    if (next == RehearsalWatch::Next::kAsk) ranks_.Rehearse();
    return next == RehearsalWatch::Next::kEnd;
  }

  // A user's command may warm up over any number of steps, so it is never hurried.
  bool IsOutOfSteps() const {
    return !bound_.is_users && books_.HasSample() &&
           last_step_at_ + last_step_seconds_ > trial_.seconds_wanted;
  }

  TrialEnd HiddenCrash() const {
    const std::string line = ChildLog(log_, secrets_).OutOfMemoryLine();
    if (!line.empty()) return {Status::kOutOfMemory, line};
    return {Status::kFailed,
            fmt::format("the training process died after {}", Plural(steps_, "step"))};
  }

  TrialEnd EndedByItself() const {
    const bool said_clean = feed_.AllEndedCleanly();
    if (!said_clean && ChildLog(log_, secrets_).EndsInCrash()) return HiddenCrash();
    const std::optional<LeastWork>& least = supervision_.least_work;
    if (!least || !EndedTooSoon(*least, static_cast<double>(steps_), samples_, said_clean)) {
      return {};
    }
    return {Status::kFailed, fmt::format("it ended by itself after {}, but {}",
                                         Plural(steps_, "step"), least->source)};
  }

  void Add(protocol::Step step) {
    ranks_.NoteStep(step);
    step.samples = bound_.samples_per_step.value_or(step.samples);
    const double since_last = steps_ > 0 ? now_ - last_step_at_ : 0;
    books_.Add(step, bound_.metric || trial_.purpose == Purpose::kSoak ? since_last : 0);
    if (steps_ == 0) first_step_at_ = now_;
    // In the first step cuDNN tries its algorithms, with as much workspace as is free.
    if (steps_ > 0 && step.device_memory_bytes) {
      if (!device_bytes_) noted_peak_ = 0;
      NotePeak(static_cast<double>(*step.device_memory_bytes),
               step.pauses.empty() || step.pauses.front().kind == "scan"
                   ? feed_.observed().doing
                   : step.pauses.front().kind);
      allocated_bytes_ = std::max(allocated_bytes_, *step.device_memory_bytes);
      const double context = supervision_.neighbours
                                 ? supervision_.neighbours->context_bytes
                                 : ContextBytes(bound_.gpus, feed_.observed().gpu_reports);
      device_bytes_ = allocated_bytes_ + static_cast<int64_t>(context);
    }
    step.device_memory_bytes = device_bytes_;
    if (supervision_.on_step)
      supervision_.on_step(step, status_.present_bytes, status_.inherited_bytes);
    if (supervision_.limits.per_step) compiling_since_step_ = 0;
    longest_step_ =
        std::max({longest_step_, SecondsWithPauses(step), bound_.metric ? since_last : 0});
    last_step_at_ = now_;
    last_step_seconds_ = step.step_seconds;
    ++steps_;
    samples_ += static_cast<double>(step.samples);
  }

  std::string WhyNoSteps() const {
    if (const std::vector<int64_t> ranks = feed_.RanksBehind(); !ranks.empty()) {
      return fmt::format("; the others were waiting for rank {}", fmt::join(ranks, ", "));
    }
    if (!bound_.is_users || feed_.ready()) return "";
    return ". " + first_step_.Explanation();
  }

  TrialEnd Ended(const RankExit& ending) const {
    if (const std::string line = bound_.is_users ? ChildLog(log_, secrets_).OutOfMemoryLine() : "";
        !line.empty()) {
      return {Status::kOutOfMemory, line};
    }
    return {Status::kFailed,
            fmt::format("{}{} {}",
                        bound_.ranks > 1 ? fmt::format("rank {}", ending.exit.command) : "it",
                        ending.host.empty() ? "" : " on " + ending.host, ending.exit.Describe())};
  }

  std::optional<TrialEnd> OverMemory() const {
    const auto over = [](const char* kind, double used, double limit) {
      return TrialEnd{Status::kOutOfMemory,
                      fmt::format("it needs at least {} of {} memory, and the limit is {}",
                                  FormatBytes(used), kind, FormatBytes(limit))};
    };
    const ProbeLimits& limits = supervision_.limits;
    const double others = supervision_.neighbours.value_or(Neighbours()).host_bytes;
    if (limits.host_memory_bytes && peak_bytes_ + others > *limits.host_memory_bytes) {
      return over("host", peak_bytes_, *limits.host_memory_bytes);
    }
    const auto device_bytes = static_cast<double>(device_bytes_.value_or(0));
    if (limits.device_memory_bytes && device_bytes > *limits.device_memory_bytes) {
      return over("GPU", device_bytes, *limits.device_memory_bytes);
    }
    return std::nullopt;
  }

  // The real run would put all this on a disk, so the config is not too large: the probe has
  // failed.
  std::optional<TrialEnd> OverWrites() const {
    constexpr double kUsableShare = 0.9;
    const SandboxWrites& writes = status_.writes;
    if (writes.bytes == 0) return std::nullopt;
    const double memory = supervision_.limits.host_memory_bytes.value_or(INFINITY) -
                          (writes.is_in_memory ? status_.present_bytes : 0);
    const double cap = std::min(memory, kUsableShare * (writes.bytes + writes.free_bytes));
    if (writes.bytes <= cap || writes.bytes < kLeastWriteCap) return std::nullopt;
    return TrialEnd{
        Status::kFailed,
        fmt::format("it wrote more than the {} that the sandbox can hold {}{}. Switch such writes "
                    "off with --probe-args, or let them last with --keep",
                    FormatBytes(std::max(cap, kLeastWriteCap)),
                    cap < memory ? "in its temporary space" : "within the memory limit",
                    writes.largest_file.empty() ? "" : ", to " + writes.largest_file)};
  }

  std::optional<TrialEnd> OverTime() const {
    const ProbeLimits& limits = supervision_.limits;
    if (!ready_at_ && now_ > limits.startup_seconds) {
      return TrialEnd{Status::kTimeout,
                      fmt::format("it had not started after {} (--startup-timeout){}",
                                  FormatSeconds(limits.startup_seconds), WhyNoSteps())};
    }
    const double since = std::max(ready_at_.value_or(now_), limits.per_step ? last_step_at_ : 0);
    // Compiling is no sign of a hang, however quick the other configs were to start. The backward
    // pass is compiled only after the rank is ready, and may take as long as a start.
    const bool timed_out = now_ - since > limits.probe_seconds + std::min(compiling_since_step_,
                                                                          limits.startup_seconds);
    const double allowed =
        std::max(trial_.seconds_allowed,
                 std::min(trial_.seconds_allowed + compiling_seconds_, trial_.seconds_to_spare));
    if (!timed_out && now_ <= allowed) return std::nullopt;
    const bool stalled = now_ - last_step_at_ > 2 * longest_step_ + 0.1;
    const bool is_pausing = !timed_out && !feed_.observed().doing.empty();
    if (has_seen_enough_ || (books_.HasSample() && (!stalled || is_pausing))) return TrialEnd{};
    return TrialEnd{
        Status::kTimeout,
        fmt::format("it had finished {} after {} ({}){}", Plural(steps_, "step"),
                    FormatSeconds(now_), timed_out ? "--probe-timeout" : "its share of --budget",
                    WhyNoSteps())};
  }

  Measurement Conclude(const TrialEnd& end) const {
    Measurement result = end.status == Status::kOk
                             ? books_.Summary(feed_.observed())
                             : Measurement{.config = trial_.config,
                                           .status = end.status,
                                           .message = secrets_.Hide(end.message)};
    if (end.status == Status::kFailed || (bound_.is_users && end.status == Status::kTimeout)) {
      result.message += LastWords();
    }
    for (const auto& [name, value] : feed_.observed().Facts()) {
      const auto* text = std::get_if<std::string>(&value);
      result.observed.Set(name, text != nullptr ? secrets_.Hide(*text) : value);
    }
    result.observed.gpu_reports = feed_.observed().gpu_reports;
    result.observed.script = feed_.observed().script;
    result.observed.audit = feed_.observed().audit;
    result.observed.trace = feed_.observed().trace;
    if (result.ok() && (bound_.is_users || bound_.cluster || trial_.purpose == Purpose::kSoak))
      feed_.ObserveSlowestRank(result.observed);
    if (bound_.is_users && result.ok()) books_.ObserveBatches(feed_.replicas(), result.observed);
    if (result.ok()) result.steps_seen = steps_;
    if (const auto startup = ranks_.startup_seconds(); ranks_.trial() > 0 && startup && ready_at_) {
      result.spared_seconds = std::max(0.0, *startup - *ready_at_);
    }
    if (result.ok() && !has_seen_enough_ && status_.all_ended) result.observed.ended_by_itself = 1;
    if (result.ok() && bound_.is_users) BookWholeRun(result);
    result.observed.peak_in = end.status == Status::kOutOfMemory ? result.observed.doing : peak_in_;
    if (peak_bytes_ > 0) result.host_memory_bytes = peak_bytes_;
    if (device_bytes_) {
      result.memory_bytes = static_cast<double>(*device_bytes_);
    } else if (bound_.gpus.empty() && result.observed.device != "cuda") {
      result.memory_bytes = result.host_memory_bytes;
    }
    return result;
  }

  void BookWholeRun(Measurement& result) const {
    Observed& seen = result.observed;
    result.startup_seconds = first_step_at_;
    result.once_seconds = result.once_seconds.value_or(0) + feed_.closing_seconds();
    if (seen.rehearsal == "begun" && status_.all_ended) seen.rehearsal = "done";
    if (seen.rehearsal == "begun") BookUnfinishedRehearsal(now_ - last_step_at_, result);
    if (seen.rehearsal == "done") seen.doing.clear();
    if (!bound_.samples_per_step) feed_.ObserveRepeats(seen);
    SlowDown(result, static_cast<double>(seen.copies_by_workers.value_or(1) *
                                         seen.copies_by_ranks.value_or(1)));
    ForecastRun(result);
    result.slow_lines = feed_.SlowLines();
    for (SlowLine& line : result.slow_lines) line.text = secrets_.Hide(line.text);
  }

  std::string LastWords() const {
    const ChildLog log(log_, secrets_);
    const std::string copy = log.Keep(supervision_.log_folder);
    return log.LastLines() + "\n  command: " + ShellWords(secrets_.Hide(bound_.shown.arguments)) +
           (copy.empty() ? "" : "\n  log: " + copy);
  }

  const Trial& trial_;
  const BoundTrial& bound_;
  const Supervision& supervision_;
  StartedRanks& ranks_;
  Secrets secrets_{bound_.shown.environment};
  fs::path log_;
  Stopwatch clock_;
  FirstStepWatch first_step_;
  StepFeed feed_;
  Books books_;
  RehearsalWatch rehearsal_;
  bool has_seen_enough_ = false;
  size_t judged_steps_ = 0;
  RankStatus status_;
  double peak_bytes_ = 0;
  double noted_peak_ = 0;
  std::string peak_in_;

  double now_ = 0;
  std::optional<double> ready_at_;
  double compiling_seconds_ = 0;
  double compiling_since_step_ = 0;
  std::optional<double> crashed_at_;
  size_t steps_ = 0;
  double samples_ = 0;
  double first_step_at_ = 0;
  double last_step_at_ = 0;
  double last_step_seconds_ = 0;
  double longest_step_ = 0;
  int64_t allocated_bytes_ = 0;
  std::optional<int64_t> device_bytes_;  // With the context.
};

}  // namespace

std::optional<Measurement> WatchTrial(const Trial& trial, const BoundTrial& bound,
                                      const Supervision& supervision, StartedRanks& ranks) {
  return TrialWatch(trial, bound, supervision, ranks).Run();
}

}  // namespace autotune
