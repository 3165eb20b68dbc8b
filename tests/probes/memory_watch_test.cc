#include <gtest/gtest.h>

#include <vector>

#include "base/scratch_folder.h"
#include "base/stopwatch.h"
#include "probes/system/process/memory_watch.h"
#include "probes/system/process/process_tree.h"

namespace autotune {

// A child is a copy of its parent until it has called exec.
TEST(MemoryWatch, TheWatchersOwnMemoryIsNotChargedToAChildThatIsStarting) {
  const std::vector<char> held(256 << 20, 1);
  for (int round = 0; round < 10; ++round) {
    const ScratchFolder scratch;
    ProcessTree tree(std::vector(4, Command{.arguments = {"sleep", "0.1"}}),
                     scratch.path() / "output", scratch.path());
    MemoryWatch watch(tree.guard(), round % 2 == 1);
    for (const Stopwatch clock; tree.Exits().size() < 4;) watch.Update(clock.Seconds());
    EXPECT_LT(watch.peak_bytes(), held.size() / 2) << "round " << round;
  }
}

}  // namespace autotune
