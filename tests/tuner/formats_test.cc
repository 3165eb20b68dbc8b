#include <fstream>
#include <random>

#include "base/json.h"
#include "probes/workloads/table/table.h"
#include "tests/support/cli.h"
#include "tuner/formats/store.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/formats/yaml.h"

namespace autotune::testing {

using Formats = Cli;

TEST_F(Formats, TheTunedFileIsTheDocumentWithTheConfigOnTop) {
  Script({});
  json document = RunJson("--model toy --max-probes 4");
  std::filesystem::path file;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().string().ends_with(".tuned.yaml")) file = entry.path();
  }
  EXPECT_THAT(file.filename().string(), ::testing::ContainsRegex("^toy-[0-9]+cpu-"));
  const Json read = YamlToJson(ReadYamlMap(file), "");
  EXPECT_EQ(read.begin().key(), "format");
  EXPECT_EQ(std::next(read.begin()).key(), "config");
  document["config"] = document["best"]["config"];
  EXPECT_EQ(json::parse(read.dump()), document);
  EXPECT_EQ(ToJson(ReadTunedFile(file).record), read);
}

TEST(Yaml, AnyTextStaysText) {
  std::mt19937 random(6);
  const Words pieces{"a",  "1", "e", "no", "null", "~", ": ", "#",  "\n",   "'", "\"", "\\",
                     "- ", "{", "]", "&",  "*",    "!", "é",  "\t", "\x01", ".", " "};
  for (int i = 0; i < 500; ++i) {
    std::string text;
    for (size_t n = random() % 4; n > 0; --n) text += pieces[random() % pieces.size()];
    const Json document = {{"text", text}, {"deep", {{text, {text, 1e-7, 3, true, nullptr}}}}};
    const std::string yaml = JsonToYaml(document, {{"text", "a comment\non two lines"}});
    EXPECT_EQ(YamlToJson(ParseYamlMap(yaml, ""), ""), document) << yaml;
  }
}

TEST_F(Formats, FilesOfFormatOneOpenWhole) {
  const std::filesystem::path fixtures = SOURCE_DIR "/tests/fixtures/format1";
  const TunedFile tuned = ReadTunedFile(fixtures / "tuned.yaml");
  const TuneRecord& record = tuned.record;
  EXPECT_EQ(tuned.config, record.best->config);
  EXPECT_EQ(tuned.runs.size(), record.probes.size() + record.confirmation.size());
  EXPECT_TRUE(tuned.warnings.empty());

  // The table and the store are of the same tune.
  EXPECT_EQ(ReadTable(fixtures / "table.csv").rows.size(), record.probes.size());
  std::filesystem::copy(fixtures / "store", folder_.path());
  const Store released(std::filesystem::directory_iterator(fixtures / "store")->path());
  const Store store(folder_.path(), "mlp", *released.key());
  EXPECT_EQ(ToJson(store.Recall({})), ToJson(record.probes));
}

TEST(Records, WriteAgainEveryKeyAndValueThatAReleaseWrote) {
  size_t files = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SOURCE_DIR "/tests/fixtures")) {
    const std::filesystem::path& path = entry.path();
    if (path.string().ends_with("tuned.yaml")) {
      EXPECT_EQ(ToJson(ReadTunedFile(path).record), YamlToJson(ReadYamlMap(path), "")) << path;
      ++files;
    } else if (path.extension() == ".jsonl") {
      std::ifstream lines(path);
      for (std::string line; std::getline(lines, line);) {
        EXPECT_EQ(json(ToJson(ReadFields<StoreLine>(Json::parse(line)))), json::parse(line))
            << path;
      }
      ++files;
    }
  }
  EXPECT_GE(files, 9U);
}

}  // namespace autotune::testing
