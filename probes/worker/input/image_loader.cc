#include "probes/worker/input/image_loader.h"

#include <stdexcept>

#include "probes/worker/input/augment.h"

namespace autotune::worker {

ImageLoader::ImageLoader(std::vector<ImageFile> images, const LoaderOptions& options)
    : images_(std::move(images)), options_(options) {
  if (images_.empty()) throw std::runtime_error("the data folder holds no images");
  for (int64_t i = 0; i < options.workers; ++i) workers_.emplace_back(&ImageLoader::Work, this);
}

ImageLoader::~ImageLoader() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

models::Batch ImageLoader::Next() {
  if (workers_.empty()) return Load(random_);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !ready_.empty() || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  models::Batch batch = std::move(ready_.front());
  ready_.pop_front();
  waiting_ = std::ssize(ready_);
  changed_.notify_all();
  return batch;
}

std::map<std::string, std::string> ImageLoader::Broken() {
  const std::lock_guard lock(mutex_);
  return broken_;
}

void ImageLoader::Work() {
  std::mt19937_64 random{std::random_device()()};
  const auto has_room = [&] {
    return std::ssize(ready_) + in_work_ < options_.workers * options_.prefetch;
  };
  for (std::unique_lock lock(mutex_); !failure_; changed_.notify_all()) {
    changed_.wait(lock, [&] { return stopping_ || has_room(); });
    if (stopping_) return;
    ++in_work_;
    lock.unlock();
    try {
      models::Batch batch = Load(random);
      lock.lock();
      ready_.push_back(std::move(batch));
    } catch (const std::exception&) {
      if (!lock) lock.lock();
      failure_ = std::current_exception();
    }
    --in_work_;
  }
}

models::Batch ImageLoader::Load(std::mt19937_64& random) {
  const auto view = [&] {
    return at::empty({options_.batch_size, 3, options_.image_size, options_.image_size},
                     at::TensorOptions().pinned_memory(options_.pinned));
  };
  models::Batch batch{view(), at::empty({options_.batch_size}, at::kLong)};
  for (size_t i = 1; i < options_.views; ++i) batch.more_inputs.push_back(view());
  for (int64_t row = 0; row < options_.batch_size;) {
    if (LoadSample(images_[random() % images_.size()], batch, row, random)) ++row;
  }
  return batch;
}

bool ImageLoader::LoadSample(const ImageFile& file, const models::Batch& batch, int64_t row,
                             std::mt19937_64& random) {
  const std::string bytes = ReadBytes(file.path);
  for (size_t view = 0; view < options_.views; ++view) {
    Pixels pixels;
    try {
      pixels = DecodeImage(bytes, [&](const Region& whole) { return RandomCrop(whole, random); });
    } catch (const std::runtime_error& error) {
      const std::lock_guard lock(mutex_);
      broken_.emplace(file.path, error.what());
      if (broken_.size() < images_.size()) return false;
      throw std::runtime_error("no image can be decoded; " + file.path + ": " + error.what());
    }
    WriteSample(std::move(pixels), random() % 2 == 0,
                (view == 0 ? batch.inputs : batch.more_inputs[view - 1])[row]);
  }
  batch.targets.mutable_data_ptr<int64_t>()[row] = file.label;
  return true;
}

}  // namespace autotune::worker
