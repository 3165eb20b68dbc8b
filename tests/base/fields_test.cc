#include "base/fields.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace autotune::testing {

struct Lap {
  double seconds = 0;
  std::optional<int64_t> steps;
};

struct Race {
  std::string name = "unnamed";
  std::vector<Lap> laps;
};

template <typename Visitor>
void Fields(Visitor& v, Lap& lap) {
  v.Required("seconds", lap.seconds);
  v.IfSet("steps", lap.steps);
  v.Check(lap.seconds > 0, "a lap takes time");
}

template <typename Visitor>
void Fields(Visitor& v, Race& race) {
  v.Always("name", race.name);
  v.Derived("count", race.laps.size());
  v.IfSet("laps", race.laps);
}

inline std::string Rewritten(const char* text) {
  return WriteFields<nlohmann::ordered_json>(ReadFields<Race>(nlohmann::json::parse(text))).dump();
}

TEST(Fields, OneDefinitionReadsWritesAndListsTheKeys) {
  const char* text = R"({"name":"a","count":2,"laps":[{"seconds":1.5},{"seconds":2.5,"steps":0}]})";
  EXPECT_EQ(Rewritten(text), text);
  EXPECT_THAT(KeysByPlace<Race>().at("/laps"), ::testing::ElementsAre("seconds", "steps"));
}

TEST(Fields, AnEditedRecordReadsAsTheCleanOne) {
  EXPECT_EQ(Rewritten(R"({"count":9,"laps":null})"), R"({"name":"unnamed","count":0})");
  EXPECT_EQ(Rewritten(R"({"name":null,"laps":{}})"), R"({"name":"unnamed","count":0})");
  EXPECT_EQ(Rewritten(R"({"name":7,"laps":[{"seconds":"1.5","steps":null}]})"),
            R"({"name":"7","count":1,"laps":[{"seconds":1.5}]})");
}

TEST(Fields, ABrokenRecordNamesItsFault) {
  for (const auto& [text, fault] :
       std::map<std::string, std::string>{{R"({"laps":[{}]})", "seconds"},
                                          {R"({"laps":[{"seconds":0}]})", "a lap takes time"},
                                          {R"({"laps":3})", "expected a list, not 3"},
                                          {R"({"name":["a"]})", "put quotes around"}}) {
    EXPECT_THAT([&] { Rewritten(text.c_str()); },
                ::testing::ThrowsMessage<std::exception>(::testing::HasSubstr(fault)));
  }
}

}  // namespace autotune::testing
