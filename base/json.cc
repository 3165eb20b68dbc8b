#include "base/json.h"

namespace autotune {

std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string AsTyped(const Json& value) {
  return value.is_string() ? value.get<std::string>() : Dump(value);
}

}  // namespace autotune
