#include <gmock/gmock.h>

#include <set>

#include "probes/worker/input/augment.h"
#include "probes/worker/input/image_loader.h"
#include "tests/support/child.h"

namespace autotune::testing {

class Images : public ::testing::Test {
 protected:
  void SetUp() override {
    const Finished made =
        Child({Python(), SOURCE_DIR "/tests/probes/worker/make_images.py"}, {}, folder_.path())
            .Wait();
    ASSERT_EQ(made.status, 0) << made.err;
    listed_ = worker::ListImages(folder_.path() / "data");
  }

  Folder folder_;
  worker::ImageFolder listed_;
};

TEST_F(Images, AnyCropOfAnyKindIsWhatPillowDecodes) {
  std::mt19937_64 random(3);
  int compared = 0;
  for (const worker::ImageFile& file : listed_.images) {
    const std::string expected =
        folder_.Read("expected" / std::filesystem::path(file.path).filename());
    compared += !expected.empty();
    for (int round = 0; round < 20 && !expected.empty(); ++round) {
      worker::Region whole;
      worker::Region crop;
      const worker::Pixels pixels =
          worker::DecodeImage(worker::ReadBytes(file.path), [&](const worker::Region& all) {
            return crop = worker::RandomCrop(whole = all, random);
          });
      ASSERT_EQ(pixels.rgb.size(), 3 * crop.width * crop.height);
      for (int64_t i = 0; i < std::ssize(pixels.rgb); ++i) {
        const int64_t at =
            3 * ((crop.top + i / 3 / crop.width) * whole.width + crop.left) + i % (3 * crop.width);
        // Colour is interpolated from fewer neighbours at the edge of a JPEG's crop.
        ASSERT_NEAR(pixels.rgb[i], static_cast<uint8_t>(expected.at(at)), 4) << file.path;
      }
    }
  }
  EXPECT_EQ(compared, 9);
}

TEST_F(Images, ALoaderSkipsWhatIsBrokenAndLabelsByFolder) {
  EXPECT_EQ(listed_.classes, 2);
  EXPECT_THAT(listed_.strays, ::testing::ElementsAre(::testing::EndsWith("notes.txt")));
  for (const int64_t workers : {0, 3}) {
    worker::ImageLoader loader(
        listed_.images, {.batch_size = 400, .image_size = 8, .views = 2, .workers = workers});
    const models::Batch batch = loader.Next();
    EXPECT_EQ(batch.inputs.sizes(), at::IntArrayRef({400, 3, 8, 8}));
    EXPECT_LT(batch.inputs.abs().max().item<double>(), 2.7);
    EXPECT_FALSE(batch.inputs.equal(batch.more_inputs.at(0)));
    EXPECT_NEAR(batch.targets.sum().item<double>(), 400.0 / 3, 60);
    EXPECT_EQ(loader.Broken().size(), 2);
  }
  worker::ImageLoader hopeless({{folder_.path() / "data/cat/empty.png"}}, {.workers = 2});
  EXPECT_THROW(hopeless.Next(), std::runtime_error);
}

TEST(Augment, FlipsAndNormalises) {
  const at::Tensor sample = at::empty({3, 2, 2});
  worker::WriteSample({2, 1, {0, 0, 0, 255, 255, 255}}, /*flip=*/true, sample);
  EXPECT_NEAR(sample[0][1][0].item<double>(), (1 - 0.485) / 0.229, 1e-5);
  EXPECT_NEAR(sample[2][0][1].item<double>(), -0.406 / 0.225, 1e-5);
}

}  // namespace autotune::testing
