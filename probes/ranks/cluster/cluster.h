#pragma once

#include <string>
#include <vector>

#include "probes/ranks/cluster/host.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/ranks/cluster/link.h"
#include "probes/system/process/process_tree.h"

namespace autotune {

// The hosts that a job may use, as far as they still answer.
class Cluster {
 public:
  // Asks each host to describe itself. Throws InputError if this one cannot be reached from them.
  Cluster(const Launcher& launcher, const std::vector<std::string>& names,
          const HostQuestions& questions, double startup_seconds);

  // Gives up those that no longer answer.
  void DropSilentHosts();
  void NoteAccident(const std::string& what) { accidents_.push_back(what); }

  const Launcher& launcher() const { return launcher_; }
  const std::vector<Host>& hosts() const { return hosts_; }
  // The first so many.
  std::vector<std::string> Names(size_t count) const;

  struct Loss {
    std::string name;
    std::string cause;
  };
  const std::vector<Loss>& losses() const { return losses_; }
  // What failed once, and did not when it was tried again.
  const std::vector<std::string>& accidents() const { return accidents_; }

  // Where agents call.
  const std::string& address() const { return address_; }
  // An agent that will call this switchboard.
  Command Agent(const AgentListener& listener) const;
  // How long agents get to call: several times what they took at first.
  double patience_seconds() const { return patience_seconds_; }

 private:
  // Returns the seconds that the last agent took to call.
  double Ask(const std::vector<std::string>& names, const HostQuestions& questions,
             std::vector<Host>& answers);

  Launcher launcher_;
  std::string address_;
  double patience_seconds_;
  std::vector<Host> hosts_;
  std::vector<Loss> losses_;
  std::vector<std::string> accidents_;
};

}  // namespace autotune
