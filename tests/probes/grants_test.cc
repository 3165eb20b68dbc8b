#include <gtest/gtest.h>

#include "probes/system/hardware/grants.h"
#include "tests/support/child.h"

namespace autotune::testing {

TEST(Cgroups, VersionTwoTakesTheTightestAncestorAndCountsCachesAsFree) {
  const Folder root;
  root.Write("proc/self/cgroup", "0::/job/step\n");
  root.Write("proc/self/mountinfo",
             "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  root.Write("sys/fs/cgroup/job/cpu.max", "150000 100000\n");
  root.Write("sys/fs/cgroup/job/memory.max", "1000\n");
  root.Write("sys/fs/cgroup/job/memory.current", "700\n");
  root.Write("sys/fs/cgroup/job/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n");
  root.Write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  root.Write("sys/fs/cgroup/job/step/memory.max", "max\n");
  const Grant grant = CgroupGrant(root.path());
  EXPECT_EQ(grant.cpus, 1.5);
  EXPECT_EQ(grant.memory_bytes, 1000);
  EXPECT_EQ(grant.free_bytes, 600);
}

TEST(Cgroups, VersionOneIsReadWhereAContainerSeesOnlyItsOwnGroup) {
  const Folder root;
  root.Write("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n");
  root.Write("proc/self/mountinfo",
             "1 0 0:1 /docker/a /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
             "2 0 0:2 /docker/a /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  root.Write("sys/fs/cgroup/memory/memory.usage_in_bytes", "500\n");
  const Grant grant = CgroupGrant(root.path());
  EXPECT_EQ(grant.cpus, 0.5);
  EXPECT_EQ(grant.free_bytes, 1500);

  root.Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_FALSE(CgroupGrant(root.path()).cpus);
}

}  // namespace autotune::testing
