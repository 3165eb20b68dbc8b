#include "tests/support/command_cli.h"

namespace autotune::testing {

using Traces = CommandCli;

TEST_F(Traces, ProbesLeaveFilesAsTheyWereButFillCaches) {
  const Folder elsewhere;
  environment_["XDG_CACHE_HOME"] = folder_.path() / "cache";
  folder_.Write("model.pt", "mine");
  environment_["WRITE"] = "cache/huggingface/hub/download";
  const Finished run = Run("measure --rounds 2 --keep kept" + Trainer() +
                           "--write model.pt --write logs/run --write {scratch}/x --write " +
                           (elsewhere.path() / "out").string());
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_EQ(folder_.Read("model.pt"), "mine");
  EXPECT_FALSE(folder_.Has("logs"));
  EXPECT_FALSE(elsewhere.Has("out"));
  EXPECT_EQ(folder_.Read("cache/huggingface/hub/download"), "written\nwritten\n");
  EXPECT_EQ(Started().front()["WANDB_MODE"], "disabled");
}

TEST_F(Traces, ACheckpointBelowTheFolderOfACacheIsNotReplaced) {
  for (const char* variable : {"HF_HOME", "XDG_CACHE_HOME", "TORCH_HOME", "KERAS_HOME",
                               "HF_HUB_CACHE", "HF_DATASETS_CACHE", "TRITON_CACHE_DIR"}) {
    const Folder disk;
    environment_[variable] = disk.path();
    environment_["WRITE"] = disk.Write("runs/first/best.pt", "mine");
    EXPECT_EQ(Run("measure --keep kept" + Trainer()).status, 0) << variable;
    EXPECT_EQ(disk.Read("runs/first/best.pt"), "mine") << variable;
    environment_.erase(variable);
  }
}

TEST_F(Traces, ACacheInWhichTheCommandNamesAPathIsThrownAwayToo) {
  const Folder disk;
  environment_["HF_HUB_CACHE"] = disk.path();
  const std::string output = disk.Write("out/weights", "mine");
  EXPECT_EQ(Run("measure --keep kept" + Trainer() + "--write " + output).status, 0);
  EXPECT_EQ(disk.Read("out/weights"), "mine");
}

TEST_F(Traces, WithoutASandboxWritesMustBeAllowed) {
  environment_["AUTOTUNE_SANDBOX"] = "overlay";
  environment_["AUTOTUNE_BWRAP"] = "false";
  ExpectRefused("measure" + Trainer() + "--write log", "--allow-writes");
  EXPECT_TRUE(Started().empty());
  EXPECT_EQ(Run("measure --allow-writes" + Trainer() + "--write log --write {scratch}/x").status,
            0);
  EXPECT_TRUE(folder_.Has("log"));
  EXPECT_FALSE(std::filesystem::exists(Started().front()["argv"][3].get<std::string>()));
}

TEST_F(Traces, OnATerminalItAsks) {
  environment_["AUTOTUNE_SANDBOX"] = "overlay";
  environment_["AUTOTUNE_BWRAP"] = "false";
  const auto answer = [&](const std::string& word) {
    const std::string terminal =
        "import os, pty, sys\npid, fd = pty.fork()\nif pid == 0: os.execv(sys.argv[1], "
        "sys.argv[1:])\n"
        "os.write(fd, b'" +
        word + "\\n')\nsys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))";
    return Start(Spaced("measure" + Trainer()), {Python(), "-c", terminal}).Wait().status;
  };
  EXPECT_EQ(answer(""), 2);
  EXPECT_EQ(answer("y"), 0);
}

}  // namespace autotune::testing
