#include "probes/local_ranks.h"

#include "probes/command/hook.h"
#include "probes/protocol.h"

namespace autotune {
namespace {

constexpr const char* kSocketName = "events";

std::vector<Command> Prepared(Orders orders, const std::filesystem::path& scratch) {
  if (orders.is_users) std::filesystem::create_directory(scratch / kUsersScratchName);
  if (orders.reads_output) return orders.commands;
  if (orders.is_users) WriteHook(scratch / kHookName);
  for (Command& command : orders.commands) {
    command.environment[protocol::kSocketVariable] = scratch / kSocketName;
  }
  return orders.commands;
}

}  // namespace

LocalRanks::LocalRanks(const Orders& orders, const std::filesystem::path& scratch)
    : log_(scratch / kLogName),
      commands_(orders.commands.size()),
      listener_(scratch / kSocketName),
      terminal_(orders.reads_output ? std::optional<OutputTerminal>(log_) : std::nullopt),
      tree_(Prepared(orders, scratch), terminal_ ? terminal_->path() : log_, scratch),
      memory_(tree_.guard(), orders.is_users) {}

News LocalRanks::Look(double now) {
  memory_.Update(now);
  News news{.peak_bytes = memory_.peak_bytes(), .present_bytes = memory_.present_bytes()};
  // Exits are read first, so that all that a child said before it ended is heard below.
  for (const Exit& exit : tree_.Exits()) news.endings.push_back({exit});
  news.all_ended = news.endings.size() == commands_;
  if (terminal_) news.lines = terminal_->NewLines(news.all_ended);
  news.events = listener_.Drain();
  news.connected = listener_.connected();
  news.output_bytes = FileBytes(log_);
  return news;
}

}  // namespace autotune
