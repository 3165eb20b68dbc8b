#include "probes/ranks/cluster/cluster.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <list>
#include <optional>
#include <thread>
#include <utility>

#include "base/humanize.h"
#include "base/scratch_folder.h"
#include "base/secrets.h"
#include "probes/ranks/cluster/messages.h"
#include "probes/ranks/local/ranks.h"
#include "probes/system/installation.h"
#include "probes/system/process/child_log.h"
#include "probes/system/process/interrupt.h"

namespace autotune {
namespace {

// Each host is called through a launcher of its own, since one that hangs would hold up the others.
class HostCall {
 public:
  HostCall(const Cluster& cluster, const std::string& name, const HostQuestions& questions)
      : questions_(questions),
        listener_(cluster.address()),
        tree_({OnEachHost(cluster.launcher(), {name}, cluster.Agent(listener_))},
              scratch_.path() / kLogName, scratch_.path()) {
    host_.name = name;
  }

  // Whether there is no more to wait for.
  bool Poll(double now, double patience) {
    const bool ended = !tree_.Exits().empty();
    if (answered_) return ended || now > arrived_at_ + patience;
    if (!cause_.empty()) return true;
    for (Link& link : listener_.Accept()) {
      link_ = std::move(link);
      arrived_at_ = now;
    }
    for (const nlohmann::json& message : link_ ? link_->Receive() : std::vector<nlohmann::json>())
      Handle(message);
    if (answered_) {
      link_.reset();
    } else if (ended || now > arrived_at_ + patience) {
      cause_ = (ended ? "the launcher " + tree_.Exits().front().Describe()
                      : "it did not answer within " + FormatSeconds(patience)) +
               ChildLog(scratch_.path() / kLogName, Secrets({})).LastLines();
    }
    return false;
  }

  bool answered() const { return answered_; }
  double arrived_at() const { return arrived_at_; }
  const Host& host() const { return host_; }
  const std::string& cause() const { return cause_; }

 private:
  void Handle(const nlohmann::json& message) {
    if (message.contains("error") || message.value("release", kRelease) != std::string(kRelease)) {
      host_.problem = message.value("error", "it has another release of autotune");
      answered_ = true;
    } else if (message.contains("hello")) {
      const Placement place = message["hello"].get<Hello>().place;
      host_.address = place.address;
      host_.free_port = place.master_port;
      link_->Send({{"questions", questions_}});
    } else {
      message.at("host").get_to(host_);
      answered_ = true;
    }
  }

  const HostQuestions& questions_;
  ScratchFolder scratch_;
  AgentListener listener_;
  ProcessTree tree_;
  std::optional<Link> link_;
  Host host_;
  bool answered_ = false;
  double arrived_at_ = 0;
  std::string cause_;
};

}  // namespace

Cluster::Cluster(const Launcher& launcher, const std::vector<std::string>& names,
                 const HostQuestions& questions, double startup_seconds)
    : launcher_(launcher),
      address_(launcher.interface.empty() ? AddressTowards(names)
                                          : AddressOfInterface(launcher.interface)),
      patience_seconds_(startup_seconds) {
  constexpr double kLeeway = 5;
  const double slowest = Ask(names, questions, hosts_);
  patience_seconds_ = std::min(startup_seconds, std::max(kSilenceSeconds, kLeeway * slowest));
}

void Cluster::DropSilentHosts() {
  std::vector<Host> answers;
  Ask(Names(hosts_.size()), {}, answers);
  std::erase_if(hosts_, [&](const Host& host) {
    return std::ranges::count(losses_, host.name, &Loss::name) > 0;
  });
}

double Cluster::Ask(const std::vector<std::string>& names, const HostQuestions& questions,
                    std::vector<Host>& answers) {
  const Stopwatch clock;
  std::list<HostCall> calls;
  for (const std::string& name : names) calls.emplace_back(*this, name, questions);
  const auto is_over = [&](HostCall& call) {
    return call.Poll(clock.Seconds(), patience_seconds_);
  };
  while (std::ranges::count_if(calls, is_over) < std::ssize(calls) && !Interrupted()) {
    std::this_thread::sleep_for(kTick);
  }
  double slowest = 0;
  for (const HostCall& call : calls) {
    slowest = std::max(slowest, call.arrived_at());
    if (call.answered()) {
      answers.push_back(call.host());
    } else if (!call.cause().empty()) {
      losses_.push_back({call.host().name, call.cause()});
    }
  }
  return slowest;
}

std::vector<std::string> Cluster::Names(size_t count) const {
  std::vector<std::string> names;
  names.reserve(count);
  for (size_t i = 0; i < count; ++i) names.push_back(hosts_.at(i).name);
  return names;
}

Command Cluster::Agent(const AgentListener& listener) const {
  // In the environment, where other users cannot read it.
  return {
      {OwnProgram(), "agent"},
      {{kInvitationVariable, listener.Credentials()}, {kInterfaceVariable, launcher_.interface}},
      "/"};
}

}  // namespace autotune
