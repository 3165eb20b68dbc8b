#pragma once

#include <ATen/core/Tensor.h>

#include <random>
#include <string>

#include "probes/worker/input/decode.h"

namespace autotune::worker {

// As torchvision's RandomResizedCrop draws it: 8% to all of the area, from 3:4 to 4:3.
Region RandomCrop(const Region& whole, std::mt19937_64& random);

// Resizes with antialiasing into `sample`, a contiguous [3, size, size] of floats, and normalises
// with ImageNet's means and deviations.
void WriteSample(Pixels pixels, bool flip, const at::Tensor& sample);

// "" if it cannot be read.
std::string ReadBytes(const std::string& path);

}  // namespace autotune::worker
