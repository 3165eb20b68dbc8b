#include <gmock/gmock.h>

#include <random>

#include "base/input_error.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/ranks/cluster/link.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "tests/support/child.h"

namespace autotune::testing {

TEST(Srun, TheProgramIsFoundAfterAnyFormOfOptions) {
  for (const char* options :
       {"", "-N2 -n 4", "-p test -J python", "--nodes 2 --exclusive", "-luN 2 -K", "-K1 --label",
        "--job-name=a --kill-on-bad-exit --gres gpu:2", "--nice=-5 -I", "-u --"}) {
    EXPECT_EQ(SplitSrun(Spaced(std::string("srun ") + options + " python -u train.py")).program,
              Spaced("python -u train.py"))
        << options;
  }
  EXPECT_THROW(SplitSrun(Spaced("srun -N 2")), InputError);
  EXPECT_THROW(SplitSrun(Spaced("srun -n1 a : -n1 b")), InputError);
}

TEST(Srun, TheJobsGpusAreCountedInEachFormThatSlurmWrites) {
  using Counts = std::map<std::string, int64_t>;
  EXPECT_EQ(ParseSlurmGpus(
                "JobName=Nodes=x\n   JOB_GRES=gpu:9\n"
                "     Nodes=g[1-2,4] CPU_IDs=0-7 Mem=0 GRES=gpu:a100:3(IDX:0-1,3)\n"
                "     Nodes=mixed CPU_IDs=0 Mem=0 GRES=gpu:a:1(IDX:0),gpu:b:1(IDX:5),nic:1(IDX:0)\n"
                "     Nodes=old CPU_IDs=0 Mem=0 GRES_IDX=gpu(IDX:0-3)\n"
                "     Nodes=none CPU_IDs=0 Mem=0 GRES=gpumem:2(IDX:0-1),gpu:0(IDX:)\n"),
            (Counts{{"g[1-2,4]", 3}, {"mixed", 2}, {"old", 4}}));
}

TEST(PerNodePlaceholder, DividesByTheNodesAndSoDoesItsDefault) {
  const UserCommand command{
      .arguments = {"{replicas/nodes=4}", "{global_batch/nodes=64}", "{nodes=2}"}};
  EXPECT_EQ(DefaultsOf(command, {}),
            (Config{{knob::kBatchSize, 16}, {knob::kReplicas, 8}, {knob::kNodes, 2}}));
  EXPECT_EQ(
      Instantiate(command, {{knob::kBatchSize, 5}, {knob::kReplicas, 6}, {knob::kNodes, 3}}, {}, {})
          .arguments,
      Spaced("2 10 3"));
}

TEST(Link, CarriesAnyBytesInOrderHoweverTheyAreCutUp) {
  AgentListener listener("127.0.0.1");
  Link agent = ConnectToParent(listener.Credentials());
  std::vector<Link> accepted;
  ASSERT_TRUE(Eventually([&] { return !(accepted = listener.Accept()).empty(); }));
  std::mt19937 random(1);
  std::vector<nlohmann::json> sent;
  for (int i = 0; i < 20; ++i) {
    std::string bytes(random() % (1 << i), '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    agent.Send(sent.emplace_back(bytes));
  }
  std::vector<nlohmann::json> heard;
  ASSERT_TRUE(Eventually([&] {
    agent.Receive();
    std::ranges::move(accepted.front().Receive(), std::back_inserter(heard));
    return heard.size() == sent.size();
  }));
  EXPECT_TRUE(heard == sent);
}

}  // namespace autotune::testing
