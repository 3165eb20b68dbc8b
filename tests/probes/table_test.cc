#include <gmock/gmock.h>

#include <random>

#include "base/input_error.h"
#include "probes/workloads/table/csv.h"
#include "probes/workloads/table/table.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"
#include "tests/support/child.h"

namespace autotune::testing {

using ::testing::HasSubstr;

inline std::vector<Measurement> Parsed(const std::string& text) {
  return ReadTable(Folder().Write("t.csv", text)).rows;
}

inline std::string Complaint(const std::string& text) {
  try {
    Parsed(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(Table, EitherTimeOrRateGivesTheOther) {
  EXPECT_EQ(Parsed("replicas,batch_size,samples_per_second\n4,32,256\n")[0].step_seconds, 0.5);
  EXPECT_EQ(Parsed("batch_size,accumulation,step_seconds\n32,2,0.5\n")[0].samples_per_second, 128);
}

TEST(Table, IsReadAsPeopleSaveIt) {
  using namespace std::string_literals;
  std::string wide = "\xFF\xFE";
  for (const char c : "batch_size\tstep_seconds\r\n32\t0.5\r\n"s) wide += {c, '\0'};
  for (const std::string& text : {"\xEF\xBB\xBF"s + "batch_size,step_seconds\r\n32,0.5\r\n", wide,
                                  "My runs\n\nBatch Size;Step-Seconds;\n32;0,5;\n;;\n"s,
                                  "# note\n\"batch_size\", \"step_seconds\"\n 32.0 , 5e-1"s,
                                  "| batch_size | step_seconds |\n|---|--:|\n| 32 | 0.5 |\n"s}) {
    const std::vector<Measurement> rows = Parsed(text);
    ASSERT_EQ(rows.size(), 1) << text;
    EXPECT_EQ(rows[0].config, (Config{{knob::kBatchSize, 32}}));
    EXPECT_EQ(rows[0].step_seconds, 0.5);
  }
}

TEST(Table, WhatIsWrongIsNamedWithItsLine) {
  const std::string header = "batch_size,step_seconds\n32,0.5\n";
  EXPECT_THAT(Complaint(header + "64,fast\n"), HasSubstr("t.csv:3: step_seconds must be"));
  EXPECT_THAT(Complaint(header + "#REF!,1\n"), HasSubstr("t.csv:3: batch_size must be"));
  EXPECT_THAT(Complaint(header + "64,0\n"), HasSubstr("t.csv:3: a row that ran needs"));
  EXPECT_THAT(Complaint(header + "64,0,7\n"), HasSubstr("t.csv:3: '7' stands in column 3"));
  EXPECT_THAT(Complaint(header + "64,\"1,234\"\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(Complaint(header + "\"64,1\n"), HasSubstr("t.csv:3: a quotation mark"));
  EXPECT_THAT(Complaint("batch_szie,step_seconds\n1,1\n"), HasSubstr("did you mean 'batch_size'"));
  EXPECT_THAT(Complaint("threads,Threads,step_seconds\n1,1,1\n"), HasSubstr("appears twice"));
  EXPECT_THAT(Complaint("batch_size\n32\n"), HasSubstr("needs a column step_seconds"));
  EXPECT_THAT(Complaint(""), HasSubstr("no header row"));
}

TEST(Table, AnyMessageSurvivesWritingAndReading) {
  std::mt19937 random(4);
  const std::string letters = "ab ,;\"'\n=+-@#|\t";
  for (int i = 0; i < 300; ++i) {
    std::string message(1, "=@'\"#a"[random() % 6]);
    for (size_t n = random() % 12; n > 0; --n) message += letters[random() % letters.size()];
    message += 'z';
    const Measurement row{
        .config = {{knob::kBatchSize, 8}}, .status = Status::kFailed, .message = message};
    EXPECT_EQ(Parsed(FormatTable({row}))[0].message, message);
  }
}

TEST(Table, ASpreadsheetRunsNoCell) {
  EXPECT_EQ(CsvLine({"=1+1", "@x", "-3", "-x"}), "'=1+1,'@x,-3,'-x\n");
}

}  // namespace autotune::testing
