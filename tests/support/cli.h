#pragma once

#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/child.h"

namespace autotune::testing {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

// Runs the real program in a folder of its own, with a store of its own and no GPU.
class Cli : public ::testing::Test {
 protected:
  Child Start(const Words& arguments, const Words& prefix = {}) const {
    Words command = prefix;
    command.emplace_back(BIN_DIR "/autotune");
    command.insert(command.end(), arguments.begin(), arguments.end());
    return {command, environment_, folder_.path()};
  }
  Finished Run(const std::string& line) const { return Start(Spaced(line)).Wait(); }
  json RunJson(std::string line) const {
    return Run(line.insert(std::min(line.find(" -- "), line.size()), " --json")).Json();
  }

  void ExpectRefused(const std::string& line, const std::string& cause) const {
    const Finished run = Run(line);
    EXPECT_EQ(run.status, 2) << line << '\n' << run.err;
    EXPECT_THAT(Unwrapped(run.err), HasSubstr(cause)) << line;
    EXPECT_EQ(run.out, "") << line;
  }

  // Swaps the worker for tests/support/scripted_worker.cc, whose model is called "toy".
  void Script(json script) {
    script["record"] = (folder_.path() / record_).string();
    environment_["AUTOTUNE_WORKER"] = BIN_DIR "/scripted_worker";
    environment_["SCRIPT"] = script.dump();
  }
  // The request of each trial in each process of the scripted worker.
  std::vector<json> Started() const {
    std::vector<json> records;
    std::istringstream lines(folder_.Read(record_));
    for (std::string line; std::getline(lines, line);) {
      if (json::accept(line)) records.push_back(json::parse(line));
    }
    return records;
  }

  bool AnyAlive() const {
    return std::ranges::any_of(Started(), [](const json& process) {
      return std::filesystem::exists("/proc/" + process["pid"].dump());
    });
  }

  // The message of that kind of finding; "" if there is none.
  static std::string Finding(const json& document, const std::string& kind) {
    for (const json& finding : document.at("findings")) {
      if (finding["kind"] == kind) return finding["message"];
    }
    return "";
  }

  static std::string Unwrapped(const std::string& text) {
    std::string line;
    for (const std::string& word : Spaced(text)) line += word + ' ';
    return line;
  }

  Folder folder_;
  std::string record_ = "record";
  Variables environment_{{"XDG_STATE_HOME", folder_.path() / "state"},
                         {"CUDA_VISIBLE_DEVICES", ""}};
};

}  // namespace autotune::testing
