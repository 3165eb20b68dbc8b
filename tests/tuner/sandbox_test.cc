#include "tests/support/command_cli.h"

namespace autotune::testing {

using Traces = CommandCli;

TEST_F(Traces, ProbesLeaveFilesAsTheyWereButFillCaches) {
  const Folder elsewhere;
  environment_["XDG_CACHE_HOME"] = folder_.path() / "cache";
  folder_.Write("model.pt", "mine");
  const Finished run =
      Run("measure --rounds 2 --keep kept" + Trainer() +
          "--write model.pt --write logs/run --write cache/download --write {scratch}/x --write " +
          (elsewhere.path() / "out").string());
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_EQ(folder_.Read("model.pt"), "mine");
  EXPECT_FALSE(folder_.Has("logs"));
  EXPECT_FALSE(elsewhere.Has("out"));
  EXPECT_EQ(folder_.Read("cache/download"), "written\nwritten\n");
  EXPECT_EQ(Started().front()["WANDB_MODE"], "disabled");
}

TEST_F(Traces, WithoutASandboxWritesMustBeAllowed) {
  environment_["AUTOTUNE_BWRAP"] = "false";
  ExpectRefused("measure" + Trainer() + "--write log", "--allow-writes");
  EXPECT_TRUE(Started().empty());
  EXPECT_EQ(Run("measure --allow-writes" + Trainer() + "--write log --write {scratch}/x").status,
            0);
  EXPECT_TRUE(folder_.Has("log"));
  EXPECT_FALSE(std::filesystem::exists(Started().front()["argv"][3].get<std::string>()));
}

TEST_F(Traces, OnATerminalItAsks) {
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
