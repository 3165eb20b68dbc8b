#include <gmock/gmock.h>

#include "base/input_error.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"

namespace autotune::testing {

using ::testing::HasSubstr;

TEST(Knobs, ARangeIsItsDoublingsWithOtherSizesInBetween) {
  const Choices choices = ParseChoices("batch_size", "8..40");
  EXPECT_EQ(choices.values, (std::vector<Value>{8, 16, 32, 40}));
  EXPECT_EQ(choices.in_between, (std::vector<Value>{10, 12, 14, 20, 24, 28}));
  EXPECT_TRUE(choices.Allows(33));
  EXPECT_FALSE(choices.Allows(41));
}

TEST(Knobs, ListsAreReadAsPeopleTypeThem) {
  EXPECT_EQ(ParseChoices("batch_size", " 32 , 1e3,32").values, (std::vector<Value>{32, 1000}));
  EXPECT_EQ(ParseChoices("layout", "Channels-Last").values, std::vector<Value>{"channels_last"});
  EXPECT_EQ(ParseChoices("mine", "0.5,../a").values, (std::vector<Value>{0.5, "../a"}));
}

TEST(Knobs, ImpossibleValuesAreRefused) {
  for (const char* text : {"0", "-4", "1.5", "many", "", "32,", "64..8", "8..", "1e30", "nan"}) {
    EXPECT_THROW(ParseChoices("batch_size", text), InputError) << text;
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

}  // namespace autotune::testing
