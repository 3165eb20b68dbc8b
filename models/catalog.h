#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "models/network.h"

namespace autotune::models {

struct CatalogEntry {
  std::string name;
  std::string summary;
  int64_t parameters = 0;  // At the default shape.
  Shape shape;             // The defaults; 0 marks a size that the network does not have.
  int64_t min_image_size = 1;
  int64_t max_seq_len = 0;
  int64_t customary_batch = 0;  // Per replica: what the assumed baseline uses.
  std::string optimizer;
  bool convolutional = false;
  // 0 without BatchNorm. Otherwise the image size up to which the last feature map is one pixel,
  // where a batch of one has no statistics.
  int64_t batch_norm_stride = 0;
  std::function<std::shared_ptr<Network>(const Shape&)> make;
};

const std::vector<CatalogEntry>& Catalog();

// Throws std::invalid_argument for a name that is not in the catalog.
const CatalogEntry& FindInCatalog(const std::string& name);

}  // namespace autotune::models
