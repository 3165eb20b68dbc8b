#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "probes/steps/metric.h"
#include "probes/steps/printed_speed.h"

namespace autotune::testing {

TEST(PrintedSpeed, TheMetricThatIsOfferedReadsTheLine) {
  // Each line tells of a step of 100 samples in half a second.
  for (const std::string line :
       {"10\timages/sec: 200.0 +/- 0.1 (jitter = 0.3)\t7.8",
        "step 7, loss = 4.6 (200.0 examples/sec)", "step 12 samples/s 200",
        "{'loss': 1.0, 'samples_per_second': 200.0}", "epoch 3 | wps=200",
        "Speed: 200.00 samples/sec\taccuracy=0.5", " 12%|#  | 12/100 [00:06<00:44,  2.00it/s]",
        "INFO:tensorflow:global_step/sec: 2", "iter 10: loss 2.4, time 500.00ms, mfu 3%",
        "batch 3 | 500.00 ms/batch | ppl 70", "step time: 0.5s", "loss 1.5 (0.500 sec/step)",
        "Throughput = 200, lr = 3", "12/99 - 0.5s/step"}) {
    const std::optional<MetricOffer> offer = OfferMetricFor(line);
    ASSERT_TRUE(offer) << line;
    const auto reading = Metric(offer->pattern, offer->unit).Read(line, 100);
    ASSERT_TRUE(reading) << line << " with " << offer->pattern;
    EXPECT_DOUBLE_EQ(reading->step_seconds, 0.5) << line << " with " << offer->pattern;
  }
}

TEST(PrintedSpeed, OtherFiguresAreNoSpeed) {
  for (const char* line : {"170M/170M [00:04<00:00, 41.2MB/s]", "epoch 3 loss 0.5 time 120s",
                           "60000 train samples", "tips 12"}) {
    EXPECT_FALSE(OfferMetricFor(line)) << line;
  }
}

TEST(PrintedSpeed, AScriptWithAFrameworkIsGivenUpOnlyIfItReportsATrainingLoss) {
  const auto after_a_minute = [](const std::string& line) {
    PrintedSpeed speed;
    for (int second = 0; second < 60; ++second) speed.Read(line + '\n', second);
    return std::pair(speed.SurelyTrains(false), speed.SurelyTrains(true));
  };
  EXPECT_EQ(after_a_minute("step 3 loss 2.1 40 img/s"), std::pair(true, true));
  EXPECT_EQ(after_a_minute("batch 3, 40 img/s"), std::pair(true, false));
  EXPECT_EQ(after_a_minute("Test: [3/90] loss 2.1 40 img/s"), std::pair(false, false));
  EXPECT_EQ(after_a_minute("Map: 40 examples/s"), std::pair(false, false));
}

}  // namespace autotune::testing
