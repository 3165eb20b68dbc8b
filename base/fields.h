#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/input_error.h"
#include "base/json.h"

// One definition of a record's JSON form, which reads it, writes it and lists its keys:
//
//   template <typename Visitor>
//   void Fields(Visitor& v, Finding& finding) {
//     v.Required("kind", finding.kind);     // It is always written, and must be there.
//     v.Always("message", finding.message); // It is always written, and may be missing.
//     v.IfSet("line", finding.line);        // It is left out while it is empty, zero or false.
//     v.Derived("bad", IsBad(finding));     // It is written, and passed over when read.
//     if (v.When(IsBad(finding))) ...       // These fields depend on one that came before.
//     v.Check(finding.line >= 0, "...");     // Reading fails with this message unless it holds.
//   }
//
// A field is a number, a bool, text, a path, JSON, another record or a type with a Codec; or an
// optional, vector or map of those. The worker shares this header, so it may need no library.
namespace autotune {

// Specialised, with static Write and Read, for a type that is not written as a record.
template <typename T>
struct Codec;

namespace fields {

template <typename T>
concept HasCodec = requires { &Codec<T>::Write; };
template <typename T>
concept IsOptional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <typename T>
concept IsList = std::is_same_v<T, std::vector<typename T::value_type>>;
template <typename T>
concept IsMap = requires { typename T::mapped_type; };
template <typename T>
concept IsText = std::is_same_v<T, std::string> || std::is_same_v<T, std::filesystem::path>;
template <typename T>
concept IsJson = requires(const T& json) { json.is_structured(); };

template <typename T>
bool IsSet(const T& value) {
  if constexpr (requires { value.empty(); }) {
    return !value.empty();
  } else {
    return static_cast<bool>(value);
  }
}

template <typename Json>
struct Writer {
  Json (*write_real)(double) = nullptr;  // Null writes every digit.
  Json object = Json::object();

  template <typename T>
  Json Write(const T& value) const {
    if constexpr (HasCodec<T>) {
      return Codec<T>::Write(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      return write_real != nullptr ? write_real(value) : Json(value);
    } else if constexpr (std::is_integral_v<T> || IsJson<T>) {
      return value;
    } else if constexpr (IsText<T>) {
      return std::string(value);
    } else if constexpr (IsOptional<T>) {
      return value ? Write(*value) : Json();
    } else if constexpr (IsList<T>) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(Write(item));
      return list;
    } else if constexpr (IsMap<T>) {
      Json map = Json::object();
      for (const auto& [key, item] : value) map[key] = Write(item);
      return map;
    } else {
      Writer record{write_real};
      Fields(record, const_cast<T&>(value));  // A writer changes nothing.
      return record.object;
    }
  }

  void Required(const std::string& key, const auto& value) { object[key] = Write(value); }
  void Always(const std::string& key, const auto& value) { Required(key, value); }
  void Derived(const std::string& key, const auto& value) { Required(key, value); }
  void IfSet(const std::string& key, const auto& value) {
    if (IsSet(value)) Required(key, value);
  }
  static bool When(bool condition) { return condition; }
  static void Check(bool /*holds*/, const char* /*message*/) {}
};

template <typename Json>
struct Reader {
  const Json& object;

  template <typename T>
  static void Read(const Json& json, T& value) {
    if constexpr (HasCodec<T>) {
      value = Codec<T>::Read(json);
    } else if constexpr (IsJson<T>) {
      value = json;
    } else if constexpr (std::is_arithmetic_v<T>) {
      // People and programs that edit a file may put quotes around a number.
      value = (json.is_string() ? Json::parse(json.template get<std::string>()) : json)
                  .template get<T>();
    } else if constexpr (IsText<T>) {
      // People who edit a file leave the quotes off numbers.
      if (json.is_structured()) throw InputError("put quotes around " + json.dump());
      value = json.is_string() ? json.template get<std::string>() : json.dump();
    } else if constexpr (IsOptional<T>) {
      typename T::value_type present{};
      if (!json.is_null()) Read(json, present);
      value = json.is_null() ? T() : T(std::move(present));
    } else if ((IsList<T> || IsMap<T>) && json.empty()) {
      value = {};  // In YAML, null is what remains once the last entry has been deleted.
    } else if constexpr (IsList<T>) {
      if (!json.is_array()) throw InputError("expected a list, not " + json.dump());
      value.clear();
      for (const Json& item : json) Read(item, value.emplace_back());
    } else if (!json.is_object()) {
      throw InputError("expected a mapping of names to values, not " + json.dump());
    } else if constexpr (IsMap<T>) {
      for (const auto& [key, item] : json.items()) Read(item, value[key]);
    } else {
      Reader record{json};
      Fields(record, value);
    }
  }

  void Required(const std::string& key, auto& value) const { Read(object.at(key), value); }
  template <typename T>
  void Always(const std::string& key, T& value) const {
    // A key that was left blank is as good as missing, unless null is a value of its type.
    constexpr bool kTakesNull = IsOptional<T> || IsJson<T> || IsList<T> || IsMap<T> || HasCodec<T>;
    if (object.contains(key) && (kTakesNull || !object.at(key).is_null())) Required(key, value);
  }
  void IfSet(const std::string& key, auto& value) const { Always(key, value); }
  void Derived(const std::string& /*key*/, const auto& /*value*/) const {}
  static void Check(bool holds, const char* message) {
    if (!holds) throw InputError(message);
  }
  static bool When(bool condition) { return condition; }
};

struct KeyLister {
  std::map<std::string, std::vector<std::string>>& keys;
  std::string place;

  template <typename T>
  void List() {
    if constexpr (HasCodec<T> || IsText<T> || IsJson<T> || IsMap<T> || std::is_arithmetic_v<T>) {
      return;
    } else if constexpr (IsOptional<T> || IsList<T>) {
      List<typename T::value_type>();
    } else {
      T record{};
      Fields(*this, record);
    }
  }

  template <typename T>
  void Required(const std::string& key, const T& /*value*/) {
    keys[place].push_back(key);
    KeyLister{keys, place + '/' + key}.List<T>();
  }
  void Always(const std::string& key, const auto& value) { Required(key, value); }
  void IfSet(const std::string& key, const auto& value) { Required(key, value); }
  void Derived(const std::string& key, const auto& value) { Required(key, value); }
  static bool When(bool /*condition*/) { return true; }
  static void Check(bool /*holds*/, const char* /*message*/) {}
};

}  // namespace fields

template <typename Json, typename T>
Json WriteFields(const T& record, Json (*write_real)(double) = nullptr) {
  return fields::Writer<Json>{write_real}.Write(record);
}

// A field that `json` lacks keeps the value that it has in `record`. Throws InputError or the JSON
// library's exception.
template <typename T, typename Json>
T ReadFields(const Json& json, T record = {}) {
  fields::Reader<Json>::Read(json, record);
  return record;
}

// The keys that each mapping within a T may have, by the keys above it: "", "/best" and so on.
template <typename T>
std::map<std::string, std::vector<std::string>> KeysByPlace() {
  std::map<std::string, std::vector<std::string>> keys;
  fields::KeyLister{keys, ""}.List<T>();
  return keys;
}

}  // namespace autotune
