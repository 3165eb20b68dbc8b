#include <gmock/gmock.h>

#include <random>

#include "base/input_error.h"
#include "base/shell_words.h"
#include "probes/steps/metric.h"
#include "probes/workloads/command/user_command.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"

namespace autotune {
namespace {

using Texts = std::vector<std::string>;

Texts Expanded(const Texts& arguments) {
  const UserCommand command{.arguments = arguments,
                            .own_knobs = {"tile"},
                            .meanings = {{knob::kPrecision, {{"bf16", {"--amp", "a b"}}}},
                                         {knob::kLayout, {{"contiguous", {}}}}}};
  const Config config{{knob::kBatchSize, 8},      {knob::kAccumulation, 3},
                      {knob::kReplicas, 2},       {std::string("tile"), "x y"},
                      {knob::kPrecision, "bf16"}, {knob::kLayout, "contiguous"}};
  return Instantiate(command, config, {}, {"/s"}).arguments;
}

TEST(Placeholders, StandAnywhereAndMultiply) {
  EXPECT_EQ(Expanded({"data.bs={batch_size=32}", "{global_batch}", "{accumulation*replicas}",
                      "{2*batch_size}x{tile}", "{scratch=out}/a", R"({"bs":{batch_size}})"}),
            (Texts{"data.bs=8", "48", "6", "16xx y", "/s/a", R"({"bs":8})"}));
}

TEST(Placeholders, AValueMayStandForSeveralArgumentsOrNone) {
  EXPECT_EQ(Expanded({"{precision}", "{layout}", "end"}), (Texts{"--amp", "a b", "end"}));
}

TEST(Placeholders, OtherBracesPassThrough) {
  const Texts others{"{epoch}-{step}",
                     "${lr}",
                     "${batch_size}",
                     R"({"a":{"b":1}})",
                     "{}",
                     "{0}",
                     "{model}",
                     "{precision:.2f}",
                     "{{epoch}}",
                     "{",
                     "}{",
                     "{a,b}",
                     "$(x) `y` ;"};
  EXPECT_EQ(Expanded(others), others);
  EXPECT_EQ(Expanded({"{{batch_size}}", "a{{node}}{batch_size}"}),
            (Texts{"{batch_size}", "a{node}8"}));
}

TEST(Placeholders, ANearMissIsNamed) {
  for (const char* text : {"{batchsize}", "x={batch_sise=4}", "{batchsize*replicas}"}) {
    EXPECT_THAT([&] { Expanded({text}); }, ::testing::ThrowsMessage<InputError>(
                                               ::testing::HasSubstr("did you mean 'batch_size'")));
  }
}

TEST(Placeholders, AProductsDefaultSettlesItsOpenFactor) {
  const UserCommand command{.arguments = {"{global_batch=96}", "{accumulation*replicas=6}"}};
  EXPECT_EQ(DefaultsOf(command, {{knob::kReplicas, 2}}),
            (Config{{knob::kBatchSize, 16}, {knob::kAccumulation, 3}, {knob::kReplicas, 2}}));
  EXPECT_THROW(DefaultsOf(command, {{knob::kReplicas, 4}}), InputError);
  EXPECT_THROW(DefaultsOf({.arguments = {"{workers=1}", "{workers=2}"}}, {}), InputError);
}

TEST(Placeholders, AnyTextWithoutAKnobSurvivesExpansionAndQuoting) {
  std::mt19937 random(7);
  const std::string letters = "{}{}$*=ab \"'\\\n:";
  for (int round = 0; round < 2000; ++round) {
    Texts words(1 + random() % 3);
    for (std::string& word : words) {
      for (size_t length = random() % 9; length > 0; --length)
        word += letters[random() % letters.size()];
    }
    ASSERT_EQ(Expanded(words), words);
    ASSERT_EQ(SplitWords(ShellWords(words)), words);
  }
}

TEST(Metric, ReadsEachUnitAndTheWaysOfWritingANumber) {
  const std::string pattern = "at ([0-9.,e]+)";
  EXPECT_EQ(
      Metric(pattern, "samples/s").Read("at 1,280.", 32).value_or(Metric::Reading()).step_seconds,
      0.025);
  EXPECT_EQ(Metric(pattern, "it/s").Read("at 2,5", 32).value_or(Metric::Reading()).step_seconds,
            0.4);
  EXPECT_EQ(Metric(pattern, "ms/step").Read("at 5e2", 32).value_or(Metric::Reading()).step_seconds,
            0.5);
  EXPECT_EQ(Metric(pattern, "s/step").Read("at 0", 32).has_value(), false);
  EXPECT_THROW(Metric("no group", "s"), InputError);
  EXPECT_THROW(Metric("(", "s"), InputError);
  EXPECT_THROW(Metric(pattern, "furlongs"), InputError);
}

}  // namespace
}  // namespace autotune
