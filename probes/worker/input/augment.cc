#include "probes/worker/input/augment.h"

#include <ATen/ATen.h>
#include <c10/util/ParallelGuard.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

namespace autotune::worker {

Region RandomCrop(const Region& whole, std::mt19937_64& random) {
  constexpr int kAttempts = 10;
  constexpr double kWidest = 4.0 / 3;
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto up_to = [&](int64_t most) {
    return std::uniform_int_distribution<int64_t>(0, most)(random);
  };
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const double area = static_cast<double>(whole.width * whole.height) * between(0.08, 1);
    const double ratio = std::pow(kWidest, between(-1, 1));
    const int64_t width = std::lround(std::sqrt(area * ratio));
    const int64_t height = std::lround(std::sqrt(area / ratio));
    if (width > 0 && width <= whole.width && height > 0 && height <= whole.height) {
      return {up_to(whole.width - width), up_to(whole.height - height), width, height};
    }
  }
  const int64_t longest =
      std::lround(static_cast<double>(std::min(whole.width, whole.height)) * kWidest);
  const int64_t width = std::min(whole.width, longest);
  const int64_t height = std::min(whole.height, longest);
  return {(whole.width - width) / 2, (whole.height - height) / 2, width, height};
}

void WriteSample(Pixels pixels, bool flip, const at::Tensor& sample) {
  constexpr std::array kMeans{0.485F, 0.456F, 0.406F};
  constexpr std::array kDeviations{0.229F, 0.224F, 0.225F};
  const c10::ParallelGuard one_thread(true);  // A worker is one CPU's worth.
  const int64_t size = sample.size(1);
  // Bytes with their channels last take libtorch's vectorised path.
  const at::Tensor source =
      at::from_blob(pixels.rgb.data(), {1, pixels.height, pixels.width, 3}, at::kByte)
          .permute({0, 3, 1, 2});
  const at::Tensor resized =
      at::_upsample_bilinear2d_aa(source, {size, size}, /*align_corners=*/false)
          .contiguous(at::MemoryFormat::ChannelsLast);
  const uint8_t* from = resized.const_data_ptr<uint8_t>();
  auto* to = sample.mutable_data_ptr<float>();
  for (int c = 0; c < 3; ++c) {
    std::array<float, 256> normalised{};
    for (size_t level = 0; level < normalised.size(); ++level) {
      normalised[level] = (static_cast<float>(level) / 255 - kMeans[c]) / kDeviations[c];
    }
    for (int64_t y = 0; y < size; ++y) {
      for (int64_t x = 0; x < size; ++x) {
        *to++ = normalised[from[3 * (y * size + (flip ? size - 1 - x : x)) + c]];
      }
    }
  }
}

std::string ReadBytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::string bytes(file ? static_cast<size_t>(file.tellg()) : 0, '\0');
  file.seekg(0).read(bytes.data(), std::ssize(bytes));
  return file ? bytes : "";
}

}  // namespace autotune::worker
