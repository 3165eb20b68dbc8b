#include <csignal>

#include "tests/support/command_cli.h"

namespace autotune::testing {

using RunTuned = CommandCli;

TEST_F(RunTuned, StartsTheCommandWithItsSettingsAndNothingOfAProbe) {
  Tune("--batch-size 16 --threads 1 --allocator retain --env HF_TOKEN=hunter2 --env N={batch_size}",
       "--bs {batch_size=4} --write {scratch=out}/a --write {scratch}/b");
  EXPECT_THAT(folder_.Read("tuned.yaml"), Not(HasSubstr("hunter2")));
  const Folder elsewhere;
  const Finished run = Child({BIN_DIR "/autotune", "run", folder_.path() / "tuned.yaml"},
                             environment_, elsewhere.path())
                           .Wait();
  EXPECT_EQ(run.status, 7);
  EXPECT_THAT(run.err, HasSubstr("HF_TOKEN was given to the tune"));
  const json started = Started().back();
  EXPECT_EQ(started["N"], "16");
  EXPECT_EQ(started["MALLOC_MMAP_MAX_"], "0");
  for (const char* name : {"PYTHONPATH", "AUTOTUNE_SOCKET", "WANDB_MODE"})
    EXPECT_FALSE(started.contains(name));
  EXPECT_TRUE(folder_.Has("out/a"));
  EXPECT_TRUE(folder_.Has(started["argv"][5]));
}

TEST_F(RunTuned, SignalsReachTheTraining) {
  Tune("--max-probes 1", "");
  folder_.Write(record_, "");
  Child run = Start(Spaced("run tuned.yaml -- --do hang"));
  ASSERT_TRUE(Eventually([&] { return !Started().empty(); }));
  run.Signal(SIGUSR1);
  EXPECT_EQ(run.Wait().status, 128 + SIGUSR1);
}

TEST_F(RunTuned, AnEditTakesEffectOrIsRefused) {
  Tune("--max-probes 1", "--bs {batch_size=4}");
  const std::string file = folder_.Read("tuned.yaml");
  const auto edit = [&](const std::string& from, const std::string& to) {
    folder_.Write("tuned.yaml", std::string(file).replace(file.find(from), from.size(), to));
  };
  edit("batch_size: 4", "batch_size: 5");
  const Finished run = Run("run tuned.yaml --dry-run");
  EXPECT_THAT(run.out, HasSubstr("--bs 5"));
  EXPECT_THAT(run.err, HasSubstr("was edited"));
  edit("workers: 0", "workers: 2");
  ExpectRefused("run tuned.yaml", "has no {workers}");
  ExpectRefused("run " SOURCE_DIR "/tests/fixtures/format1/tuned.yaml", "there is none to run");
  ExpectRefused("run", "name the tuned file");
}

TEST_F(RunTuned, AFileOfFormatOneStillOpens) {
  const json exported =
      RunJson("export " SOURCE_DIR "/tests/fixtures/format1/command.tuned.yaml --to torchrun");
  EXPECT_THAT(exported["text"], HasSubstr("train.py --bs 16 --speed 2"));
}

}  // namespace autotune::testing
