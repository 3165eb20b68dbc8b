#include "probes/ranks/local/local_ranks.h"

#include <algorithm>
#include <vector>

#include "base/read_file.h"
#include "probes/ranks/local/hook_files.h"
#include "probes/steps/protocol.h"

namespace autotune {
namespace {

constexpr const char* kSocketName = "events";

std::vector<Command> Prepared(LaunchSpec spec, const std::filesystem::path& scratch) {
  if (spec.is_users) std::filesystem::create_directory(scratch / kUsersScratchName);
  if (spec.reads_output) return spec.commands;
  if (spec.is_users) WriteHook(scratch / kHookName);
  for (Command& command : spec.commands) {
    command.environment[protocol::kSocketVariable] = scratch / kSocketName;
  }
  return spec.commands;
}

bool IsApplied(const nlohmann::json& event) {
  return event.contains("event") && event["event"] == protocol::Applied::kName;
}

}  // namespace

LocalRanks::LocalRanks(const LaunchSpec& spec, const std::filesystem::path& scratch)
    : log_(scratch / kLogName),
      framework_mark_(scratch / (std::string(kSocketName) + ".framework")),
      commands_(spec.commands.size()),
      listener_(scratch / kSocketName),
      terminal_(spec.reads_output ? std::optional<OutputTerminal>(log_) : std::nullopt),
      tree_(Prepared(spec, scratch), terminal_ ? terminal_->path() : log_, scratch),
      memory_(tree_.guard(), spec.is_users) {
  if (spec.sandbox) writes_.emplace(tree_.guard(), scratch);
}

RankStatus LocalRanks::Poll(double now) {
  memory_.Update(now);
  RankStatus status{.peak_bytes = memory_.peak_bytes(),
                    .present_bytes = memory_.present_bytes(),
                    .inherited_bytes = memory_.inherited_bytes()};
  // Exits are read first, so that all that a child said before it ended is heard below.
  for (const Exit& exit : tree_.Exits()) status.exits.push_back({exit});
  status.all_ended = status.exits.size() == commands_;
  if (terminal_) status.lines = terminal_->NewLines(status.all_ended);
  status.events = listener_.Drain();
  if (std::ranges::any_of(status.events, IsApplied)) {
    memory_.ForgetPeak();
    status.peak_bytes = 0;  // It was read before the event, and so may be the last trial's.
  }
  status.connected = listener_.connected();
  std::error_code absent;
  has_framework_ = has_framework_ || std::filesystem::exists(framework_mark_, absent);
  status.has_framework = has_framework_;
  status.output_bytes = FileBytes(log_);
  if (writes_) status.writes = writes_->Update(now);
  return status;
}

}  // namespace autotune
