#include "probes/worker/input/decode.h"

#include <cstdio>  // jpeglib.h needs it first.
//
#include <jerror.h>
#include <jpeglib.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <memory>
#include <stdexcept>

namespace autotune::worker {
namespace {

Region Wanted(int64_t width, int64_t height, const ChooseRegion& choose) {
  constexpr int64_t kMostPixels = 180'000'000;  // Where Pillow refuses too.
  if (width * height > kMostPixels) throw std::runtime_error("it has too many pixels");
  return choose({0, 0, width, height});
}

Pixels Blank(const Region& region) {
  return {region.width, region.height, std::vector<uint8_t>(3 * region.width * region.height)};
}

class JpegDecoder {
 public:
  JpegDecoder() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = [](j_common_ptr state) {
      std::longjmp(static_cast<JpegDecoder*>(state->client_data)->failure_, 1);
    };
    // libjpeg would only warn, and fill the rest with grey.
    errors_.emit_message = [](j_common_ptr state, int /*level*/) {
      if (state->err->msg_code == JWRN_JPEG_EOF) state->err->error_exit(state);
    };
    jpeg_create_decompress(&state_);
  }
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  Pixels Decode(const std::string& bytes, const ChooseRegion& choose) {
    // No frame that the jump leaves holds anything to destroy.
    if (setjmp(failure_) != 0) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), message.data());
      throw std::runtime_error(message.data());
    }
    Read(bytes, choose);
    return std::move(pixels_);
  }

 private:
  void Read(const std::string& bytes, const ChooseRegion& choose) {
    jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&state_, TRUE);
    const bool inks = state_.num_components == 4;
    state_.out_color_space = inks ? JCS_CMYK : JCS_RGB;
    const Region region = Wanted(state_.image_width, state_.image_height, choose);
    pixels_ = Blank(region);
    jpeg_start_decompress(&state_);
    // Only the blocks under the region are transformed; the span widens to their edges.
    auto left = static_cast<JDIMENSION>(region.left);
    auto width = static_cast<JDIMENSION>(region.width);
    jpeg_crop_scanline(&state_, &left, &width);
    jpeg_skip_scanlines(&state_, static_cast<JDIMENSION>(region.top));
    row_.resize(size_t{4} * state_.output_width);
    uint8_t* row = row_.data();
    const uint8_t* from = row + (region.left - left) * state_.output_components;
    for (int64_t y = 0; y < region.height; ++y) {
      jpeg_read_scanlines(&state_, &row, 1);
      uint8_t* to = &pixels_.rgb[3 * y * region.width];
      if (inks) {
        FromInks(from, region.width, to);
      } else {
        std::copy_n(from, 3 * region.width, to);
      }
    }
  }

  // Files hold CMYK inverted, as Photoshop wrote it.
  static void FromInks(const uint8_t* from, int64_t count, uint8_t* to) {
    for (int64_t x = 0; x < count; ++x) {
      for (int c = 0; c < 3; ++c) {
        to[3 * x + c] = static_cast<uint8_t>(from[4 * x + c] * from[4 * x + 3] / 255);
      }
    }
  }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf failure_{};
  std::vector<uint8_t> row_;
  Pixels pixels_;
};

Pixels DecodePng(const std::string& bytes, const ChooseRegion& choose) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_image*)> owner(&image, png_image_free);
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0) {
    throw std::runtime_error(image.message);
  }
  const Region region = Wanted(image.width, image.height, choose);
  image.format = PNG_FORMAT_RGBA;  // Alpha is dropped, not blended, as in torchvision.
  std::vector<uint8_t> whole(size_t{4} * image.width * image.height);
  if (png_image_finish_read(&image, nullptr, whole.data(), 0, nullptr) == 0) {
    throw std::runtime_error(image.message);
  }
  Pixels pixels = Blank(region);
  uint8_t* to = pixels.rgb.data();
  for (int64_t y = region.top; y < region.top + region.height; ++y) {
    const uint8_t* from = &whole[4 * (y * image.width + region.left)];
    for (int64_t x = 0; x < region.width; ++x) to = std::copy_n(from + 4 * x, 3, to);
  }
  return pixels;
}

}  // namespace

Pixels DecodeImage(const std::string& bytes, const ChooseRegion& choose) {
  if (bytes.starts_with("\xFF\xD8")) return JpegDecoder().Decode(bytes, choose);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes, choose);
  throw std::runtime_error(bytes.empty() ? "it is empty or cannot be read"
                                         : "it is neither JPEG nor PNG");
}

bool CanDecodeImages() { return true; }

}  // namespace autotune::worker
