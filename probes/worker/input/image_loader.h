#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "models/network.h"
#include "probes/worker/input/image_folder.h"

namespace autotune::worker {

struct LoaderOptions {
  int64_t batch_size = 1;
  int64_t image_size = 224;
  size_t views = 1;
  int64_t workers = 0;  // With none, Next does the loading.
  int64_t prefetch = 2;
  bool pinned = false;
};

// Endless batches of images drawn at random, cropped and flipped. Each worker makes whole batches.
class ImageLoader {
 public:
  ImageLoader(std::vector<ImageFile> images, const LoaderOptions& options);
  ~ImageLoader();
  ImageLoader(const ImageLoader&) = delete;
  ImageLoader& operator=(const ImageLoader&) = delete;

  // Throws if no image can be decoded.
  models::Batch Next();

  // Left ready by the last Next.
  int64_t waiting() const { return waiting_; }
  // The files that were passed over, each with the reason.
  std::map<std::string, std::string> Broken();

 private:
  void Work();
  models::Batch Load(std::mt19937_64& random);
  bool LoadSample(const ImageFile& file, const models::Batch& batch, int64_t row,
                  std::mt19937_64& random);

  std::vector<ImageFile> images_;
  LoaderOptions options_;
  // Not seeded: a probe that read the files of the last would find them all in the page cache.
  std::mt19937_64 random_{std::random_device()()};
  int64_t waiting_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<models::Batch> ready_;
  int64_t in_work_ = 0;
  std::map<std::string, std::string> broken_;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace autotune::worker
