#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <filesystem>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/cluster/link.h"
#include "probes/ranks/local/ranks.h"
#include "probes/system/process/process_tree.h"

namespace autotune {

// A probe's processes on the hosts of a cluster, each lot under an agent.
class RemoteRanks : public Ranks {
 public:
  // One agent on each of the first `nodes` hosts, or else one for each task of the user's own srun.
  RemoteRanks(const Cluster& cluster, int64_t nodes, const std::optional<Command>& users_launcher,
              MakeLaunchSpec spec, const std::filesystem::path& scratch);
  ~RemoteRanks() override;

  RankStatus Poll(double now) override;
  void Send(const std::string& line) override;

 private:
  struct Agent {
    Link link;
    std::optional<int64_t> task;  // Once it has said hello.
    Placement place;
    int commands = 0;
    RankStatus latest;
    std::string error;

    std::string name() const { return place.host.empty() ? "a host" : place.host; }
  };

  void Handle(const nlohmann::json& message, Agent& agent, RankStatus& status);
  void SendLaunchSpecs();
  void FindTrouble(double now, RankStatus& status);

  const Cluster& cluster_;
  std::vector<std::string> names_;  // By task; none under the user's srun.
  MakeLaunchSpec make_spec_;
  FileDescriptor log_;
  AgentListener listener_;
  ProcessTree launcher_;
  std::list<Agent> agents_;
  int64_t tasks_ = 1;
  bool started_ = false;
  bool troubled_ = false;
};

}  // namespace autotune
