#include "probes/workloads/model/model_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <variant>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"
#include "search/domain/value.h"

namespace autotune {
namespace {

// A zip archive's first record is at its start, and the names of all at its end.
std::string BothEnds(const std::filesystem::path& path) {
  constexpr std::streamoff kEach = 4 << 20;
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (std::error_code absent; !file || !std::filesystem::is_regular_file(path, absent)) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(),
                                 file ? "it is not a file" : std::strerror(errno)));
  }
  const std::streamoff size = file.tellg();
  const std::streamoff length = std::min(size, kEach);
  std::string bytes(2 * length, '\0');
  file.seekg(0).read(bytes.data(), length);
  file.seekg(size - length).read(bytes.data() + length, length);
  return bytes;
}

std::string WhatItIs(const std::filesystem::path& path, const std::string& bytes) {
  const auto has = [&](const char* text) { return bytes.find(text) != std::string::npos; };
  const bool zip = bytes.starts_with("PK");
  if (zip && (has("/archive_format") || has("serialized_exported_program"))) {
    return "a .pt2 from torch.export, which libtorch cannot train";
  }
  if ((zip && has("data.pkl")) || bytes.starts_with('\x80')) {
    return has("_modules") && has("_parameters")
               ? "a pickled module, which only Python with its source code can load"
               : "a state dict or checkpoint: weights without the network";
  }
  if (bytes.size() > 9 && bytes.compare(8, 2, "{\"") == 0) {
    return "a safetensors state dict: weights without the network";
  }
  if (bytes.starts_with('\x08') || Lower(path.extension().string()) == ".onnx") {
    return "an ONNX file, which is for inference";
  }
  return "not a TorchScript file, or one that was cut short";
}

int64_t PositiveCount(const std::string& text) {
  const Value value = ParseValue(text);
  const int64_t* count = std::get_if<int64_t>(&value);
  if (count == nullptr || *count < 1 || *count > (1 << 30)) {
    throw InputError(
        fmt::format("'{}' is not a size; give one sample's shape, without the batch, "
                    "as in 3x224x224 or 128:int64",
                    text));
  }
  return *count;
}

}  // namespace

void RequireTorchScript(const std::filesystem::path& path) {
  const std::string bytes = BothEnds(path);
  if (bytes.starts_with("PK") && bytes.find("/constants.pkl") != std::string::npos) return;
  throw InputError(fmt::format(
      "{} is {}. From the PyTorch model in training mode, save one with "
      "torch.jit.script(model).save(\"net.pt\"); or tune your script as it is: autotune -- python "
      "train.py",
      path.string(), WhatItIs(path, bytes)));
}

std::string ParseInputSpec(const std::string& text) {
  static const std::map<std::string, std::string> kAliases{
      {"float", "float32"}, {"fp32", "float32"},  {"double", "float64"}, {"half", "float16"},
      {"fp16", "float16"},  {"bf16", "bfloat16"}, {"long", "int64"},     {"int", "int32"}};
  const std::vector<std::string> types{"float32", "float64", "float16", "bfloat16",
                                       "int64",   "int32",   "uint8",   "bool"};
  std::vector<std::string> parts = Split(Lower(text), ':');
  if (parts.size() > 3) throw InputError("expected SHAPE[:dtype[:values]], not '" + text + "'");
  std::erase_if(parts[0], [](char c) { return c == '(' || c == ')' || c == '[' || c == ']'; });
  std::ranges::replace(parts[0], ',', 'x');
  std::vector<int64_t> sizes;
  for (const std::string& size : Split(parts[0], 'x')) sizes.push_back(PositiveCount(size));
  std::string type = parts.size() > 1 ? parts[1] : "float32";
  if (type.starts_with("torch.")) type.erase(0, std::strlen("torch."));
  if (kAliases.contains(type)) type = kAliases.at(type);
  if (std::ranges::count(types, type) == 0) throw InputError(UnknownName("dtype", type, types));
  return fmt::format("{}:{}{}", fmt::join(sizes, "x"), type,
                     parts.size() > 2 ? ":" + std::to_string(PositiveCount(parts[2])) : "");
}

}  // namespace autotune
