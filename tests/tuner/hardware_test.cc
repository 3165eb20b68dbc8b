#include <sched.h>

#include "search/domain/knob_names.h"
#include "tests/support/cli.h"

namespace autotune::testing {

class Devices : public Cli {
 protected:
  void PretendGpus(const std::string& visible) {
    Script({{"gpus", 8}, {"bytes_per_sample", 1e8}});
    environment_["LD_PRELOAD"] = BIN_DIR "/stand_in/libnvidia-ml.so.1";
    environment_["CUDA_VISIBLE_DEVICES"] = visible;
  }
};

TEST_F(Devices, WithoutAGpuTheWarningComesFirstAndCpuReplicasStandIn) {
  Script({});
  const Finished run = Run("--model toy --gpus 2 --max-probes 2 --json");
  EXPECT_THAT(run.err, ::testing::StartsWith("warning: There is no GPU"));
  EXPECT_EQ(run.Json()["hardware"]["device"], "cpu");
  EXPECT_NE(Finding(run.Json(), "no_gpu"), "");
  ExpectRefused("--model toy --gpus 2 --device cuda", "no GPU is visible");
  ExpectRefused("--model toy --gpus 2 --backend nccl", "needs a GPU");
  ExpectRefused("--model toy --gpus 2 --precision tf32", "valid with precision=fp32");
}

TEST_F(Devices, ChildrenGetASubsetOfTheGrantedIdsAsText) {
  for (const std::string visible : {"4,6", "GPU-60ab,GPU-10ab0000-0000"}) {
    PretendGpus(visible);
    folder_.Write("record", "");
    EXPECT_EQ(RunJson("measure --model toy --replicas 1,2")["hardware"]["device"], "cuda");
    ASSERT_EQ(Started().size(), 4);  // The last is for the strong scaling table.
    EXPECT_EQ(Started()[0]["CUDA_VISIBLE_DEVICES"], visible.substr(0, visible.find(',')));
    EXPECT_EQ(Started()[2]["CUDA_VISIBLE_DEVICES"], visible);
    EXPECT_EQ(Started()[2]["backend"], "nccl");
  }
}

TEST_F(Devices, TheGrantedListEndsAtAnInvalidIdAndMayBeEmpty) {
  PretendGpus("3,-1,5");
  EXPECT_EQ(RunJson("hardware")["hardware"]["gpus"].size(), 1);
  ExpectRefused("--model toy --gpus 2", "only 1 GPU can be used");
  PretendGpus("");
  EXPECT_EQ(RunJson("hardware")["hardware"]["device"], "cpu");
}

TEST_F(Devices, AGpuTuneSearchesNativePrecisionsWithinTheGpusMemory) {
  PretendGpus("0,1");
  EXPECT_EQ(RunJson("--model toy --dry-run")["space"][knob::kPrecision.str()],
            json({"fp32", "fp16"}));
  const json tuned = RunJson("--model toy --gpus 2 --max-probes 12");
  EXPECT_EQ(tuned["baseline"]["config"]["replicas"], 2);
  EXPECT_EQ(tuned["best"]["config"]["replicas"], 2);
  EXPECT_LE(tuned["best"]["memory_bytes"], 0.9 * (16LL << 30));
  EXPECT_LT(tuned["best"]["host_memory_bytes"], 1e8);
}

TEST_F(Devices, AffinityIsTheBudgetForReplicasAndThreadsTogether) {
  Script({});
  const json plan = Start(Spaced("--model toy --gpus 2 --dry-run --json"),
                          {"taskset", "-c", std::to_string(sched_getcpu())})
                        .Wait()
                        .Json();
  EXPECT_EQ(plan["space"]["replicas"], json({1}));
  EXPECT_EQ(plan["space"]["threads"], json({1}));
}

TEST_F(Devices, ASlurmAllocationLimitsCpusAndMemory) {
  Script({});
  environment_.insert({{"SLURM_CPUS_ON_NODE", "1"}, {"SLURM_MEM_PER_CPU", "512"}});
  const json hardware = RunJson("hardware")["hardware"];
  EXPECT_EQ(hardware["cpus"], 1);
  EXPECT_EQ(hardware["memory_bytes"], 512 << 20);
  EXPECT_NE(Finding(RunJson("measure --model toy --threads 2"), "oversubscribed"), "");
}

TEST_F(Devices, ThreadsAndAllocatorReachTheChild) {
  Script({});
  Run("measure --model toy --threads 1 --allocator default,retain");
  ASSERT_EQ(Started().size(), 2);
  EXPECT_EQ(Started()[0]["OMP_NUM_THREADS"], "1");
  EXPECT_FALSE(Started()[0].contains("MALLOC_MMAP_MAX_"));
  EXPECT_EQ(Started()[1]["MALLOC_MMAP_MAX_"], "0");
}

}  // namespace autotune::testing
