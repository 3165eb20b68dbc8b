#include "probes/supervisor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "probes/child_log.h"
#include "probes/interrupt.h"
#include "probes/process/memory_watch.h"
#include "probes/step_feed.h"
#include "probes/stopwatch.h"
#include "search/text.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// Waking for every event would take CPU time from the steps being measured.
constexpr std::chrono::milliseconds kTick{10};

class Supervision {
 public:
  Supervision(const Trial& trial, const Children& children, const ScratchFolder& scratch,
              const SupervisorOptions& options)
      : trial_(trial),
        children_(children),
        options_(options),
        log_(scratch.path() / "log"),
        feed_(scratch.path() / "events", children.commands.size()),
        tree_(children.commands, Output(), scratch.path()),
        memory_(tree_.guard(), is_command()),
        sampler_(trial, is_command()) {}

  std::optional<Measurement> Run() {
    while (!Interrupted()) {
      std::this_thread::sleep_for(kTick);
      if (const auto verdict = Look()) return Conclude(*verdict);
      if (options_.on_tick) options_.on_tick();
    }
    return std::nullopt;
  }

 private:
  bool is_command() const { return !children_.users_command.empty(); }

  fs::path Output() {
    if (!children_.metric) return log_;
    const int64_t samples = children_.samples_per_step.value_or(GlobalBatch(trial_.config));
    return feed_.ReadOutput(*children_.metric, samples, log_);
  }

  std::optional<Verdict> Look() {
    const double before = std::exchange(now_, clock_.Seconds());
    if (feed_.compiling()) compiling_seconds_ += now_ - before;
    memory_.Update(now_);
    // Exits are read first, so that all that a child said before it ended is heard below.
    const std::vector<Exit>& exits = tree_.Exits();
    const bool all_ended = exits.size() == children_.commands.size();
    for (const protocol::Step& step : feed_.Poll(all_ended)) Count(step);
    if (feed_.ready() && !ready_at_) ready_at_ = now_;
    if (auto verdict = OverMemory()) return verdict;
    // When one rank dies its peers report broken connections. The death is the cause.
    for (const Exit& exit : exits) {
      if (WIFSIGNALED(exit.wait_status)) return Ended(exit);
    }
    if (feed_.failure()) return feed_.failure();
    const auto unclean = std::ranges::find_if_not(exits, &Exit::clean);
    if (unclean != exits.end()) return Ended(*unclean);
    if (sampler_.Done() || (all_ended && sampler_.HasSample())) return Verdict{};
    if (!all_ended) return OverTime();
    return Verdict{Status::kFailed,
                   fmt::format("nothing was measured: it ended before its {} step{}",
                               steps_ == 0 ? "first" : "second", WhyNoSteps())};
  }

  void Count(protocol::Step step) {
    step.samples = children_.samples_per_step.value_or(step.samples);
    const double since_last = steps_ > 0 ? now_ - last_step_at_ : 0;
    sampler_.Add(step, children_.metric || trial_.purpose == Purpose::kSoak ? since_last : 0);
    if (options_.on_step) options_.on_step(step, memory_.present_bytes());
    device_bytes_ = std::max(device_bytes_, step.device_memory_bytes);
    longest_step_ = std::max({longest_step_, step.step_seconds, children_.metric ? since_last : 0});
    last_step_at_ = now_;
    ++steps_;
  }

  std::string WhyNoSteps() const {
    if (const std::vector<int64_t> ranks = feed_.Laggards(); !ranks.empty()) {
      return fmt::format("; the others were waiting for rank {}", fmt::join(ranks, ", "));
    }
    if (!is_command() || feed_.ready()) return "";
    if (children_.metric) return "; no line of its output matched --metric";
    return "; no backward pass was seen. Anything but PyTorch in Python needs --metric, as does a "
           "Python that ignores or replaces PYTHONPATH (-I, -E, a container)";
  }

  Verdict Ended(const Exit& exit) const {
    if (const std::string line = is_command() ? OutOfMemoryLine(log_) : ""; !line.empty()) {
      return {Status::kOutOfMemory, line};
    }
    const bool several = children_.commands.size() > 1;
    return {Status::kFailed,
            fmt::format("{} {}", several ? fmt::format("rank {}", exit.command) : "it",
                        exit.Describe())};
  }

  std::optional<Verdict> OverMemory() const {
    const auto over = [](const char* kind, double used, double limit) {
      return Verdict{Status::kOutOfMemory,
                     fmt::format("it needs at least {} of {} memory, and the limit is {}",
                                 FormatBytes(used), kind, FormatBytes(limit))};
    };
    const ProbeLimits& limits = options_.limits;
    if (limits.host_memory_bytes && memory_.peak_bytes() > *limits.host_memory_bytes) {
      return over("host", memory_.peak_bytes(), *limits.host_memory_bytes);
    }
    const auto device_bytes = static_cast<double>(device_bytes_.value_or(0));
    if (limits.device_memory_bytes && device_bytes > *limits.device_memory_bytes) {
      return over("GPU", device_bytes, *limits.device_memory_bytes);
    }
    return std::nullopt;
  }

  std::optional<Verdict> OverTime() const {
    const ProbeLimits& limits = options_.limits;
    if (!ready_at_ && now_ > limits.startup_seconds) {
      return Verdict{Status::kTimeout,
                     fmt::format("it had not started after {} (--startup-timeout){}",
                                 FormatSeconds(limits.startup_seconds), WhyNoSteps())};
    }
    const double since = std::max(ready_at_.value_or(now_), limits.per_step ? last_step_at_ : 0);
    const bool timed_out = now_ - since > limits.probe_seconds;
    // Compiling is no sign of a hang, however quick the other configs were to start.
    const double allowed =
        std::max(trial_.seconds_allowed,
                 std::min(trial_.seconds_allowed + compiling_seconds_, trial_.seconds_to_spare));
    if (!timed_out && now_ <= allowed) return std::nullopt;
    const bool stalled = now_ - last_step_at_ > 2 * longest_step_ + 0.1;
    if (sampler_.HasSample() && !stalled) return Verdict{};
    return Verdict{
        Status::kTimeout,
        fmt::format("it had finished {} after {} ({}){}", Plural(steps_, "step"),
                    FormatSeconds(now_), timed_out ? "--probe-timeout" : "its share of --budget",
                    WhyNoSteps())};
  }

  Measurement Conclude(const Verdict& verdict) const {
    Measurement result = verdict.status == Status::kOk ? sampler_.Summary()
                                                       : Measurement{.config = trial_.config,
                                                                     .status = verdict.status,
                                                                     .message = verdict.message};
    if (verdict.status == Status::kFailed || (is_command() && verdict.status == Status::kTimeout)) {
      result.message += Evidence();
    }
    result.observed = feed_.observed();
    if (result.ok() && (is_command() || trial_.purpose == Purpose::kSoak))
      result.observed.merge(feed_.SlowestRank());
    if (is_command() && result.ok()) result.observed.merge(sampler_.Batches(feed_.ranks()));
    if (memory_.peak_bytes() > 0) result.host_memory_bytes = memory_.peak_bytes();
    if (device_bytes_) {
      result.memory_bytes = static_cast<double>(*device_bytes_);
    } else if (!options_.limits.device_memory_bytes) {
      result.memory_bytes = result.host_memory_bytes;
    }
    return result;
  }

  std::string Evidence() const {
    const std::string copy = KeepLog(log_, options_.log_folder);
    return LastLines(log_) + "\n  command: " +
           ShellWords(is_command() ? children_.users_command
                                   : children_.commands.front().arguments) +
           (copy.empty() ? "" : "\n  log: " + copy);
  }

  const Trial& trial_;
  const Children& children_;
  const SupervisorOptions& options_;
  fs::path log_;
  Stopwatch clock_;
  StepFeed feed_;
  ProcessTree tree_;
  MemoryWatch memory_;
  Sampler sampler_;

  double now_ = 0;
  std::optional<double> ready_at_;
  double compiling_seconds_ = 0;
  size_t steps_ = 0;
  double last_step_at_ = 0;
  double longest_step_ = 0;
  std::optional<int64_t> device_bytes_;
};

}  // namespace

std::optional<Measurement> Supervise(const Trial& trial, Children children,
                                     const ScratchFolder& scratch,
                                     const SupervisorOptions& options) {
  for (Command& command : children.commands) {
    if (!children.metric)
      command.environment[protocol::kSocketVariable] = scratch.path() / "events";
  }
  const Stopwatch clock;
  std::optional<Measurement> result = Supervision(trial, children, scratch, options).Run();
  if (result) result->wall_seconds = clock.Seconds();
  return result;
}

}  // namespace autotune
