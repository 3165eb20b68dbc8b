#pragma once

#include <list>
#include <optional>

#include "probes/cluster/cluster.h"
#include "probes/ranks.h"

namespace autotune {

// A probe's processes on the hosts of a cluster, each lot under an agent.
class RemoteRanks : public Ranks {
 public:
  // One agent on each of the first `nodes` hosts, or else one for each task of the user's own srun.
  RemoteRanks(const Cluster& cluster, int64_t nodes, const std::optional<Command>& users_launcher,
              MakeOrders orders, const std::filesystem::path& scratch);
  ~RemoteRanks() override;

  News Look(double now) override;

 private:
  struct Agent {
    Link link;
    std::optional<int64_t> task;  // Once it has said hello.
    Place place;
    int commands = 0;
    News latest;
    std::string error;

    std::string name() const { return place.host.empty() ? "a host" : place.host; }
  };

  void Hear(const nlohmann::json& message, Agent& agent, News& news);
  void GiveOrders();
  void FindTrouble(double now, News& news);

  const Cluster& cluster_;
  std::vector<std::string> names_;  // By task; none under the user's srun.
  MakeOrders orders_;
  FileDescriptor log_;
  Switchboard switchboard_;
  ProcessTree launcher_;
  std::list<Agent> agents_;
  int64_t tasks_ = 1;
  bool started_ = false;
  bool troubled_ = false;
};

}  // namespace autotune
