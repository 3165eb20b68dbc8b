#include <gmock/gmock.h>

#include "base/input_error.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/observed.h"
#include "search/domain/value.h"

namespace autotune::testing {

using ::testing::HasSubstr;

TEST(Knobs, ARangeIsItsDoublingsWithOtherSizesInBetween) {
  const Choices choices = ParseChoices(knob::kBatchSize, "8..40");
  EXPECT_EQ(choices.values, (std::vector<Value>{8, 16, 32, 40}));
  EXPECT_EQ(choices.in_between, (std::vector<Value>{10, 12, 14, 20, 24, 28}));
  EXPECT_TRUE(choices.Allows(33));
  EXPECT_FALSE(choices.Allows(41));
}

TEST(Knobs, ListsAreReadAsPeopleTypeThem) {
  EXPECT_EQ(ParseChoices(knob::kBatchSize, " 32 , 1e3,32").values, (std::vector<Value>{32, 1000}));
  EXPECT_EQ(ParseChoices(knob::kLayout, "Channels-Last").values,
            std::vector<Value>{"channels_last"});
  EXPECT_EQ(ParseChoices(std::string("mine"), "0.5,../a").values,
            (std::vector<Value>{0.5, "../a"}));
}

TEST(Knobs, ImpossibleValuesAreRefused) {
  for (const char* text : {"0", "-4", "1.5", "many", "", "32,", "64..8", "8..", "1e30", "nan"}) {
    EXPECT_THROW(ParseChoices(knob::kBatchSize, text), InputError) << text;
  }
}

TEST(Names, ASlipGetsASuggestionAndAStrangerTheChoices) {
  const std::vector<std::string> known{"vgg16", "resnet18", "resnet50", "mobilenet_v2"};
  EXPECT_THAT(UnknownName("model", "vg16", known), HasSubstr("did you mean 'vgg16'"));
  EXPECT_THAT(UnknownName("model", "renset50", known), HasSubstr("did you mean 'resnet50'"));
  EXPECT_THAT(UnknownName("model", "mobile", known), HasSubstr("did you mean 'mobilenet_v2'"));
  EXPECT_THAT(UnknownName("model", "llama", known), HasSubstr("the choices are vgg16, resnet18"));
}

TEST(Text, ShellWordsQuoteWhatAShellWouldRead) {
  EXPECT_EQ(ShellWords({"a=1", "two words", "it's", "$HOME", ""}),
            R"(a=1 'two words' 'it'\''s' '$HOME' '')");
}

template <typename Name>
concept NamesAKnob = requires(Config config, Name name) { config[name]; } ||
                     requires(Config config, Name name) { config.contains(name); } ||
                     requires(Config config, Name name) { Count(config, name); } ||
                     requires(Name name) { FindKnob(name); };

TEST(Knobs, AStringLiteralInPlaceOfAKnobDoesNotCompile) {
  EXPECT_TRUE(NamesAKnob<KnobName>);
  EXPECT_FALSE(NamesAKnob<const char*>);
}

TEST(Knobs, EveryRowAgreesWithItsOwnDomain) {
  std::set<std::string> names;
  for (const Knob& row : KnobTable()) {
    EXPECT_TRUE(names.insert(row.name).second) << row.name.str();
    std::vector<Value> named;
    for (const bool gpus : {false, true}) {
      if (row.DefaultOn(gpus)) named.push_back(*row.DefaultOn(gpus));
    }
    for (const auto& [choice, effect] : row.expected) named.emplace_back(choice);
    if (!row.gpu_only.empty()) named.emplace_back(row.gpu_only);
    for (const Value& value : named) EXPECT_EQ(ParseInDomain(row, ToString(value)), value);
    EXPECT_GT(std::ranges::min(row.effect), 0) << row.name.str();
  }
}

TEST(Observed, EveryFactComesBackWhateverItsNameAndType) {
  const std::vector<std::pair<std::string, Value>> facts{{"threads", 2},      {"evaluations", 0},
                                                         {"first_loss", 0.5}, {"mine", 3},
                                                         {"shapes", "many"},  {"torch", "2.1"}};
  Observed observed;
  for (const auto& [name, value] : facts) observed.Set(name, value);
  EXPECT_EQ(observed.Facts(), facts);
  EXPECT_EQ(Count(observed.knobs, knob::kThreads), 2);
  EXPECT_EQ(observed.first_loss, 0.5);
  EXPECT_FALSE(observed.shapes);
}

}  // namespace autotune::testing
