#include "search/space/problem.h"

#include <gmock/gmock.h>

#include "tests/support/simulation.h"

namespace autotune::testing {

// A workload that has no config of its own, as a built-in model has none.
inline Survey SurveyOfModel() {
  Survey survey{.machine = Machine{.cpus = 2, .cores = 2},
                .defaults = {.batch_size = 32, .cores = 2}};
  for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation, knob::kThreads}) {
    survey.known.push_back(knob);
    survey.bindings[knob] = {};
  }
  return survey;
}

inline KnobOptions Listing(const std::map<std::string, std::string>& knobs, bool searches) {
  return {.searches = searches, .listed = RequestOf(knobs).choices};
}

TEST(Problem, ASearchOpensTheKnobsThatAMeasureLeavesAtTheirDefaults) {
  const std::map<std::string, std::string> listed{{knob::kBatchSize, "8,16"}};
  const Problem measured = PoseProblem(SurveyOfModel(), Listing(listed, false));
  const Problem searched = PoseProblem(SurveyOfModel(), Listing(listed, true));
  ASSERT_EQ(measured.space.size(), 2);
  EXPECT_FALSE(measured.baseline);
  EXPECT_EQ(searched.space.size(), 4);
  for (size_t index = 0; index < measured.space.size(); ++index) {
    EXPECT_EQ(Count(measured.space.At(index), knob::kThreads), 2);
    EXPECT_TRUE(searched.space.Find(measured.space.At(index)));
  }
}

TEST(Problem, ACheckRunsAnyConfigThatATuneCouldChooseAndNoOther) {
  const Space space = PoseProblem(SurveyOfModel(), Listing({}, true)).space;
  ASSERT_GT(space.size(), 10);
  for (size_t index = 0; index < space.size(); ++index) {
    const Space checked = PoseProblem(SurveyOfModel(), {.tuned = space.At(index)}).space;
    ASSERT_EQ(checked.size(), 1);
    EXPECT_EQ(checked.At(0), space.At(index));
  }
}

TEST(Problem, AWorkloadThatTakesAccumulationKeepsTodaysGlobalBatch) {
  Survey survey = SurveyOfModel();
  const Config today{{knob::kBatchSize, 6}, {knob::kAccumulation, 4}, {knob::kThreads, 1}};
  survey.today = Today{.config = today, .is_seen = true};
  const Problem problem = PoseProblem(survey, Listing({}, true));
  EXPECT_THAT(problem.baseline->candidates, ::testing::ElementsAre(today));
  ASSERT_GT(problem.space.size(), 4);
  for (size_t index = 0; index < problem.space.size(); ++index) {
    EXPECT_EQ(GlobalBatch(problem.space.At(index)), 24);
  }
}

TEST(Problem, RivalsMayShareTheCpusAsTodayAndInNoOtherWayThatCrowdsThem) {
  Survey survey = SurveyOfModel();
  survey.known.push_back(knob::kWorkers);
  survey.bindings[knob::kWorkers] = {};
  Config config{
      {knob::kBatchSize, 8}, {knob::kAccumulation, 1}, {knob::kThreads, 2}, {knob::kWorkers, 1}};
  survey.today = Today{.config = config, .is_seen = true};
  const Space space = PoseProblem(survey, Listing({{knob::kWorkers, "0,1,2"}}, true)).space;
  config[knob::kBatchSize] = 4;
  config[knob::kAccumulation] = 2;
  EXPECT_TRUE(space.Find(config));
  config[knob::kWorkers] = 2;
  EXPECT_FALSE(space.Find(config));
}

TEST(Problem, ACheckFillsTheKnobsThatTheFileLacks) {
  const Config tuned{{knob::kBatchSize, 8}};
  const Config checked = PoseProblem(SurveyOfModel(), {.tuned = tuned}).space.At(0);
  EXPECT_EQ(checked, With(tuned, {{knob::kAccumulation, 1}, {knob::kThreads, 2}}));
}

TEST(Problem, ACheckKeepsTheNodesOfACommandThatCannotBeGivenAny) {
  Survey survey = SurveyOfModel();
  const Config today{{knob::kBatchSize, 6}, {knob::kNodes, 2}, {knob::kReplicas, 2}};
  survey.today = Today{.config = today};
  survey.refusals[knob::kNodes] = "nothing passes nodes to the command";
  KnobOptions options = Listing({{knob::kNodes, "2"}}, false);
  EXPECT_THROW(PoseProblem(survey, options), InputError);
  options.tuned = today;
  EXPECT_EQ(PoseProblem(survey, options).space.At(0), today);
}

TEST(Problem, AHeldGlobalBatchMayGoToOneReplicaWhateverTodaysShareOfTheData) {
  Survey survey = SurveyOfModel();
  survey.traits.dataset_size = 300;
  survey.bindings[knob::kReplicas] = {};
  const Config today{
      {knob::kBatchSize, 128}, {knob::kAccumulation, 1}, {knob::kReplicas, 2}, {knob::kThreads, 1}};
  survey.today = Today{.config = today, .is_seen = true};
  const Space space = PoseProblem(survey, Listing({}, true)).space;
  EXPECT_TRUE(space.Find(With(today, {{knob::kBatchSize, 256}, {knob::kReplicas, 1}})));
}

TEST(Problem, AKnobThatTheWorkloadLacksIsRefusedWhereItWasNamed) {
  for (const bool searches : {false, true}) {
    KnobOptions options = Listing({{knob::kLayout, "channels_last"}}, searches);
    options.origins[knob::kLayout] = "job.yaml:3";
    EXPECT_THAT([&] { PoseProblem(SurveyOfModel(), options); },
                ::testing::ThrowsMessage<InputError>(
                    ::testing::StrEq("job.yaml:3: this workload has no knob layout")));
  }
}

}  // namespace autotune::testing
