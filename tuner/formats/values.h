#pragma once

#include "base/fields.h"
#include "base/json.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"
#include "search/domain/statistics.h"
#include "search/domain/value.h"
#include "search/policy/recommendation.h"

namespace autotune {

// How single values are written in the JSON output, the tuned file and the store. base/fields.h
// explains how records are built from them.

inline constexpr int kFormat = 1;

// Six significant digits; a whole number is written as an integer, and in full.
Json Number(double number);

template <typename T>
Json ToJson(const T& value) {
  return WriteFields<Json>(value, Number);
}

template <>
struct Codec<Value> {
  static Json Write(const Value& value);
  static Value Read(const Json& json);
};

template <>
struct Codec<Config> {
  static Json Write(const Config& config);
  static Config Read(const Json& json);
};

template <>
struct Codec<Interval> {
  static Json Write(const Interval& interval);
  static Interval Read(const Json& json);
};

template <>
struct Codec<Observed> {
  static Json Write(const Observed& observed);
  static Observed Read(const Json& json);
};

template <>
struct Codec<Status> {
  static Json Write(Status status);
  static Status Read(const Json& json);
};

template <>
struct Codec<Stopped> {
  static Json Write(Stopped stopped);
  static Stopped Read(const Json& json);
};

}  // namespace autotune
