#include "probes/workloads/command/routing.h"

#include <gtest/gtest.h>

#include <random>

#include "base/input_error.h"
#include "base/shell_words.h"
#include "probes/workloads/command/flag_guesses.h"

namespace autotune {
namespace {

using Flags = std::vector<ScriptFlag>;

// The command with the knob at this value, through the likeliest flag; "" if there is none.
std::string Rewritten(const std::string& typed, Flags flags, Config seen, KnobName knob,
                      const Value& value) {
  Command command{.arguments = SplitWords(typed)};
  if (flags.empty()) flags = AssignmentsIn(command.arguments);
  const std::vector<Route> routes = GuessFlags(knob, flags, seen, /*on_gpus=*/false);
  if (routes.empty()) return "";
  seen[knob] = value;
  ApplyRoutes({{knob, routes.front()}}, seen, command);
  return ShellWords(command.arguments);
}

TEST(FlagGuesses, AFlagNeedsAFittingNameAndTheValueThatWasSeen) {
  const Flags flags{{"eval_batch_size", {"--eval-batch-size"}, "separate", "32"},
                    {"hidden", {"--hidden"}, "separate", "32"},
                    {"batch_size", {"-b", "--batch-size"}, "separate", "32"}};
  const auto with = [&](const Config& seen) {
    return Rewritten("python t.py", flags, seen, knob::kBatchSize, 8);
  };
  EXPECT_EQ(with({{knob::kBatchSize, 32}}), "python t.py --batch-size 8");
  EXPECT_EQ(with({{knob::kBatchSize, 16}, {knob::kReplicas, 2}}), "python t.py --batch-size 16");
  EXPECT_EQ(with({{knob::kBatchSize, 20}}), "");
}

TEST(FlagGuesses, TruthValuesAreSpeltAsTheScriptHasThem) {
  const auto turned = [](const std::string& typed, const Flags& flags, const char* today) {
    return Rewritten("python t.py " + typed, flags, {{knob::kCompile, today}}, knob::kCompile,
                     today == std::string("on") ? "off" : "on");
  };
  EXPECT_EQ(turned("--compile=False", {}, "off"), "python t.py --compile=True");
  EXPECT_EQ(turned("+model.compile=true", {}, "on"), "python t.py +model.compile=false");
  EXPECT_EQ(turned("compile=0", {}, "off"), "python t.py compile=1");
  EXPECT_EQ(turned("compile=inductor", {}, "on"), "");
  const Flags toggle{{"compile", {"--compile"}, "enables"}};
  EXPECT_EQ(turned("", toggle, "off"), "python t.py --compile");
  EXPECT_EQ(turned("--compile data", toggle, "on"), "python t.py data");
  EXPECT_EQ(turned("", {{"no_compile", {"--no-compile"}, "enables"}}, "on"),
            "python t.py --no-compile");
}

TEST(FlagGuesses, EachLibraryGetsItsOwnWordsForThePrecision) {
  const auto in_bf16 = [](const Flags& flags) {
    return Rewritten("t.py", flags, {{knob::kPrecision, "fp32"}}, knob::kPrecision, "bf16");
  };
  EXPECT_EQ(in_bf16({{"dtype", {"--dtype"}, "separate", "float32"},
                     {"fp16", {"--fp16"}, "separate", "False"},
                     {"bf16", {"--bf16"}, "separate", ""}}),
            "t.py --bf16 True");
  EXPECT_EQ(in_bf16({{"amp_dtype", {"--amp-dtype"}, "separate", "float16"},
                     {"amp", {"--amp"}, "enables", "False"}}),
            "t.py --amp --amp-dtype bfloat16");
  EXPECT_EQ(in_bf16({{"trainer.precision", {"--trainer.precision"}, "joined", ""}}),
            "t.py --trainer.precision=bf16-mixed");
  EXPECT_EQ(in_bf16({{"model_dtype", {"--model-dtype"}, "separate", "float32"}}), "");
}

TEST(Routing, AFlagIsReplacedWhereItWasTypedAndNothingElseMoves) {
  const Flags flags{{"workers", {"-j", "--workers"}, "separate", "2"}};
  const std::vector<std::string> spellings{"-j 2", "--workers 2", "--workers=2", "-j 1 -j 2"};
  const std::vector<std::string> others{"", "data ", "--workers-seed 2 ", "--lr=2 ", "'a b' "};
  std::mt19937 random(0);
  for (int i = 0; i < 100; ++i) {
    const std::string before = "srun -j 7 python t.py " + others[random() % others.size()];
    const std::string after = ' ' + others[random() % others.size()] + "fit";
    const auto around = [&](const std::string& flag) {
      return std::string(before).append(flag).append(after);
    };
    EXPECT_EQ(Rewritten(around(spellings[random() % spellings.size()]), flags,
                        {{knob::kWorkers, 2}}, knob::kWorkers, 6),
              around("--workers 6"));
  }
}

TEST(Routing, OnlyWhatDiffersFromTodayIsSwitched) {
  const Routes routes{{knob::kWorkers, {.via = Route::kSwitch, .today = 0, .dataset = "Pictures"}},
                      {knob::kPrecision, {.via = Route::kSwitch, .today = "fp32"}}};
  Command command;
  ApplyRoutes(routes, {{knob::kWorkers, 0}, {knob::kPrecision, "fp32"}}, command);
  EXPECT_TRUE(command.environment.empty());
  ApplyRoutes(routes, {{knob::kWorkers, 3}, {knob::kPrecision, "fp32"}}, command);
  EXPECT_EQ(command.environment[kSwitchesVariable], R"({"workers":3,"dataset":"Pictures"})");
  EXPECT_THROW(ApplyRoutes(routes, {{knob::kPrecision, "fp16"}}, command), InputError);
}

}  // namespace
}  // namespace autotune
