#pragma once

#include <array>
#include <memory>

#include "models/network.h"

namespace autotune::models {

std::shared_ptr<Network> MakeMlp(const Shape& shape);

std::shared_ptr<Network> MakeAlexNet(const Shape& shape);

// `depths`: the convolutions in each of the five stages.
std::shared_ptr<Network> MakeVgg(const Shape& shape, const std::array<int, 5>& depths);

enum class ResidualKind : uint8_t { kBasic, kBottleneck };
// Without classes it has no head, and its logits are its pooled features.
std::shared_ptr<Network> MakeResNet(const Shape& shape, ResidualKind kind,
                                    const std::array<int, 4>& depths);

std::shared_ptr<Network> MakeSimClr(const Shape& shape);
std::shared_ptr<Network> MakeInceptionV3(const Shape& shape);
std::shared_ptr<Network> MakeMobileNetV2(const Shape& shape);

inline constexpr int64_t kVitPatch = 16;
std::shared_ptr<Network> MakeVitB16(const Shape& shape);

inline constexpr int64_t kGpt2Positions = 1024;
std::shared_ptr<Network> MakeGpt2(const Shape& shape);

inline constexpr int64_t kBertPositions = 512;
struct BertSize {
  int layers;
  int64_t hidden;
  int64_t heads;
};
std::shared_ptr<Network> MakeMaskedBert(const Shape& shape, const BertSize& size);

}  // namespace autotune::models
