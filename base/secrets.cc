#include "base/secrets.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>

#include "base/strings.h"

namespace autotune {
namespace {

// What is between the colon and the @ of scheme://user:password@host, or else the user.
std::string LoginOf(const std::string& value) {
  const size_t scheme = value.find("://");
  if (scheme == std::string::npos) return "";
  const std::string host = value.substr(scheme + 3, value.find('/', scheme + 3) - scheme - 3);
  const size_t at = host.rfind('@');
  if (at == std::string::npos) return "";
  const std::string login = host.substr(0, at);
  return login.substr(login.find(':') + 1);
}

// The text with each byte that `is_kept` refuses written in this format.
std::string Escaped(const std::string& text, const char* format, bool (*is_kept)(unsigned char)) {
  std::string escaped;
  for (const unsigned char c : text) {
    escaped +=
        is_kept(c) ? std::string(1, static_cast<char>(c)) : fmt::format(fmt::runtime(format), c);
  }
  return escaped;
}

// How Python, JSON, shells and URLs quote a text.
std::vector<std::string> Quotings(const std::string& text) {
  const std::string doubled = ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "\t", "\\t");
  const std::string of_python = ReplaceAll(doubled, "'", "\\'");
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  const auto fits_url = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_' || c == '~';
  };
  const std::string of_url = Escaped(text, "%{:02X}", fits_url);
  const std::string of_json = nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                                                        nlohmann::json::error_handler_t::replace);
  return {doubled,
          of_python,
          Escaped(doubled, "\\x{:02x}", is_ascii),
          Escaped(of_python, "\\x{:02x}", is_ascii),
          ReplaceAll(doubled, "\"", "\\\""),
          of_json.substr(1, of_json.size() - 2),
          ReplaceAll(text, "'", R"('\'')"),
          ReplaceAll(text, "'", R"('"'"')"),
          ReplaceAll(text, "'", "''"),
          of_url,
          ReplaceAll(of_url, "%20", "+"),
          ReplaceAll(of_url, "%2F", "/")};
}

// A message often quotes what was quoted already, as a traceback does a command line.
std::set<std::string> OtherSpellings(const std::string& text) {
  std::set<std::string> spellings;
  for (const std::string& once : Quotings(text)) {
    spellings.insert(once);
    for (const std::string& twice : Quotings(once)) spellings.insert(twice);
  }
  spellings.erase(text);
  return spellings;
}

bool Matches(const std::string& text, const std::regex& pattern) {
  constexpr size_t kLongest = 200;  // std::regex takes stack for each character.
  return std::regex_search(text.substr(0, kLongest), pattern);
}

// A key may be that of a table, a token part of a text, and a pass one through a model. Such a
// variable's value tells whether it is a setting.
bool IsSetting(const std::string& name, const std::string& value) {
  static const std::regex kPlaceholder(R"(\{[A-Za-z_*/]+(=[^{}]*)?\}$)");
  static const std::regex kCounts("(^|_)(max|min|num|per|pad|bos|eos)_|_(id|len|length|count)$");
  static const std::regex kNumber(R"(^\d{1,7}$)");
  static const std::regex kCredential(
      "api|access|auth|crypt|licen|pass|priv|pwd|secret|sign|token");
  static const std::regex kWords(R"(^[a-z]{1,12}(\d{1,4}[a-z]?)?([-_/.]([a-z]{1,12}|\d{1,4}))?$)");
  if (value.starts_with('{') && Matches(value, kPlaceholder)) return true;
  if (Matches(name, kCounts) && Matches(value, kNumber)) return true;
  return name.ends_with("_key") && !Matches(name, kCredential) && Matches(value, kWords);
}

}  // namespace

bool IsSecret(const std::string& name, const std::string& value) {
  static const std::regex kNamedLikeOne(
      "((^|_)(auth|cookie|credentials?|key|pass|pat)|apikey|passphrase|passwd|password|pwd|secret|"
      "token)(_|$)");
  if (name == "PWD" || name == "OLDPWD") return false;
  return !LoginOf(value).empty() ||
         (Matches(Lower(name), kNamedLikeOne) && !IsSetting(Lower(name), value));
}

std::string SecretMark(const std::string& name) { return "${" + name + "}"; }

Secrets::Secrets(const EnvironmentChanges& more) {
  constexpr size_t kShortest = 8;
  for (const EnvironmentChanges& variables : {WholeEnvironment(), more}) {
    for (const auto& [name, value] : variables) {
      std::error_code absent;
      const bool is_path = value.starts_with('/') && std::filesystem::exists(value, absent);
      if (is_path || !IsSecret(name, value)) continue;
      secrets_.insert(secrets_.end(), {{value, name}, {LoginOf(value)}});
      for (const std::string& line : Split(value, '\n')) secrets_.push_back({line});
    }
  }
  std::erase_if(secrets_, [](const Secret& secret) { return secret.value.size() < kShortest; });
  for (const Secret& secret : std::vector(secrets_)) {
    for (const std::string& spelling : OtherSpellings(secret.value)) secrets_.push_back({spelling});
  }
  std::ranges::stable_sort(secrets_, std::greater(),
                           [](const Secret& secret) { return secret.value.size(); });
}

std::string Secrets::Hide(std::string text) const {
  for (const auto& [value, name] : secrets_)
    text = ReplaceAll(text, value, name.empty() ? "[secret]" : SecretMark(name));
  return text;
}

std::vector<std::string> Secrets::Hide(std::vector<std::string> words) const {
  for (std::string& word : words) word = Hide(word);
  return words;
}

std::set<std::string> Secrets::Names() const {
  std::set<std::string> names;
  for (const Secret& secret : secrets_) names.insert(secret.name);
  names.erase("");
  return names;
}

}  // namespace autotune
