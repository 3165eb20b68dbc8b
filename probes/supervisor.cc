#include "probes/supervisor.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <thread>

#include "probes/event_listener.h"
#include "probes/interrupt.h"
#include "probes/process/memory_watch.h"
#include "probes/protocol.h"
#include "probes/sampler.h"
#include "probes/stopwatch.h"
#include "search/text.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

// Waking for every event would take CPU time from the steps being measured.
constexpr std::chrono::milliseconds kTick{10};

struct Verdict {
  Status status = Status::kOk;
  std::string message;
};

std::string LastLines(const fs::path& log) {
  constexpr std::streamoff kMostBytes = 2000;
  constexpr size_t kMostLines = 12;
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, std::streamoff(file.tellg()) - kMostBytes));
  const std::string tail(std::istreambuf_iterator<char>(file), {});
  const std::vector<std::string> lines = Split(Trim(tail), '\n');
  std::string text;
  for (size_t i = lines.size() - std::min(lines.size(), kMostLines); i < lines.size(); ++i) {
    if (!lines[i].empty()) text += "\n  | " + lines[i];
  }
  return text;
}

class Supervision {
 public:
  Supervision(const Trial& trial, const std::vector<Command>& commands,
              const ScratchFolder& scratch, const SupervisorOptions& options)
      : trial_(trial),
        commands_(commands),
        options_(options),
        log_(scratch.path() / "log"),
        listener_(scratch.path() / "events"),
        tree_(commands, log_, scratch.path()),
        memory_(tree_.guard()),
        sampler_(trial) {}

  std::optional<Measurement> Run() {
    while (!Interrupted()) {
      std::this_thread::sleep_for(kTick);
      if (const auto verdict = Look()) return Conclude(*verdict);
      if (options_.on_tick) options_.on_tick();
    }
    return std::nullopt;
  }

 private:
  std::optional<Verdict> Look() {
    host_bytes_ = memory_.Update(clock_.Seconds());
    // Exits are read first, so that all that a child said before it ended is heard below.
    const std::vector<Exit>& exits = tree_.Exits();
    for (const nlohmann::json& event : listener_.Drain()) Hear(event);
    if (auto verdict = OverMemory()) return verdict;
    // When one rank dies its peers report broken connections. The death is the cause.
    for (const Exit& exit : exits) {
      if (WIFSIGNALED(exit.wait_status)) return Ended(exit);
    }
    if (reported_) return reported_;
    const auto unclean = std::ranges::find_if_not(exits, &Exit::clean);
    if (unclean != exits.end()) return Ended(*unclean);
    if (sampler_.Done()) return Verdict{};
    if (exits.size() == commands_.size()) {
      if (sampler_.HasSample()) return Verdict{};
      return Verdict{Status::kFailed, "nothing was measured: it ended before its second step"};
    }
    return OverTime();
  }

  void Hear(const nlohmann::json& event) {
    try {
      if (event.at("version") != protocol::kVersion) {
        Report({Status::kFailed, fmt::format("it speaks version {} of the protocol, not {}",
                                             event.at("version").dump(), protocol::kVersion)});
        return;
      }
      ready_at_ = ready_at_.value_or(clock_.Seconds());
      if (event.at("event") == "step") HearStep(protocol::ParseStep(event));
      if (event.at("event") == "error") {
        const std::string message = event.at("message");
        Report({event.value("out_of_memory", false) ? Status::kOutOfMemory : Status::kFailed,
                Split(message, '\n').front()});
      }
    } catch (const nlohmann::json::exception& error) {
      Report({Status::kFailed, std::string("it sent a malformed event: ") + error.what()});
    }
  }

  void HearStep(const protocol::Step& step) {
    if (!step.loss_finite) {
      Report(
          {Status::kNonFinite, fmt::format("the loss was not finite at step {}", step.index + 1)});
    } else if (step.samples <= 0 || step.step_seconds <= 0) {
      Report({Status::kFailed, "it reported a step without samples or without time"});
    } else if (const auto whole = joiner_.Add(step, commands_.size())) {
      sampler_.Add(*whole);
      device_bytes_ = std::max(device_bytes_, whole->device_memory_bytes);
      last_step_at_ = clock_.Seconds();
      longest_step_ = std::max(longest_step_, whole->step_seconds);
      ++steps_;
    }
  }

  // The first report stands, except that running out of memory explains the others.
  void Report(const Verdict& verdict) {
    if (!reported_ || verdict.status == Status::kOutOfMemory) reported_ = verdict;
  }

  Verdict Ended(const Exit& exit) const {
    return {Status::kFailed,
            fmt::format("{} {}", commands_.size() > 1 ? fmt::format("rank {}", exit.command) : "it",
                        exit.Describe())};
  }

  std::optional<Verdict> OverMemory() const {
    const auto over = [](const char* kind, double used, double limit) {
      return Verdict{Status::kOutOfMemory,
                     fmt::format("it needs at least {} of {} memory, and the limit is {}",
                                 FormatBytes(used), kind, FormatBytes(limit))};
    };
    const ProbeLimits& limits = options_.limits;
    if (limits.host_memory_bytes && host_bytes_ > *limits.host_memory_bytes) {
      return over("host", host_bytes_, *limits.host_memory_bytes);
    }
    const auto device_bytes = static_cast<double>(device_bytes_.value_or(0));
    if (limits.device_memory_bytes && device_bytes > *limits.device_memory_bytes) {
      return over("GPU", device_bytes, *limits.device_memory_bytes);
    }
    return std::nullopt;
  }

  std::optional<Verdict> OverTime() const {
    const double now = clock_.Seconds();
    const ProbeLimits& limits = options_.limits;
    if (!ready_at_ && now > limits.startup_seconds) {
      return Verdict{Status::kTimeout,
                     fmt::format("it had not started after {} (--startup-timeout)",
                                 FormatSeconds(limits.startup_seconds))};
    }
    const double since = std::max(ready_at_.value_or(now), limits.per_step ? last_step_at_ : 0);
    const bool timed_out = now - since > limits.probe_seconds;
    if (!timed_out && now <= trial_.seconds_allowed) return std::nullopt;
    const bool stalled = now - last_step_at_ > 2 * longest_step_ + 0.1;
    if (sampler_.HasSample() && !stalled) return Verdict{};
    return Verdict{
        Status::kTimeout,
        fmt::format("it had finished {} after {} ({})", Plural(steps_, "step"), FormatSeconds(now),
                    timed_out ? "--probe-timeout" : "its share of --budget")};
  }

  Measurement Conclude(const Verdict& verdict) const {
    Measurement result = verdict.status == Status::kOk ? sampler_.Summary()
                                                       : Measurement{.config = trial_.config,
                                                                     .status = verdict.status,
                                                                     .message = verdict.message};
    if (verdict.status == Status::kFailed) result.message += Evidence();
    if (host_bytes_ > 0) result.host_memory_bytes = host_bytes_;
    if (device_bytes_) {
      result.memory_bytes = static_cast<double>(*device_bytes_);
    } else if (!options_.limits.device_memory_bytes) {
      result.memory_bytes = result.host_memory_bytes;
    }
    return result;
  }

  std::string Evidence() const {
    static int kept = 0;
    std::string text = LastLines(log_) + "\n  command: " + ShellWords(commands_.front().arguments);
    if (options_.log_folder.empty()) return text;
    const fs::path copy =
        options_.log_folder / fmt::format("{}-{}-{}.log", std::time(nullptr), getpid(), ++kept);
    std::error_code error;
    fs::create_directories(options_.log_folder, error);
    return fs::copy_file(log_, copy, error) ? text + "\n  log: " + copy.string() : text;
  }

  const Trial& trial_;
  const std::vector<Command>& commands_;
  const SupervisorOptions& options_;
  fs::path log_;
  Stopwatch clock_;
  EventListener listener_;
  ProcessTree tree_;
  MemoryWatch memory_;
  StepJoiner joiner_;
  Sampler sampler_;

  std::optional<Verdict> reported_;
  std::optional<double> ready_at_;
  size_t steps_ = 0;
  double last_step_at_ = 0;
  double longest_step_ = 0;
  double host_bytes_ = 0;
  std::optional<int64_t> device_bytes_;
};

}  // namespace

std::optional<Measurement> Supervise(const Trial& trial, std::vector<Command> commands,
                                     const ScratchFolder& scratch,
                                     const SupervisorOptions& options) {
  for (Command& command : commands) {
    command.environment[protocol::kSocketVariable] = scratch.path() / "events";
  }
  const Stopwatch clock;
  std::optional<Measurement> result = Supervision(trial, commands, scratch, options).Run();
  if (result) result->wall_seconds = clock.Seconds();
  return result;
}

}  // namespace autotune
