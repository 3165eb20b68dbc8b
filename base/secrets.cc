#include "base/secrets.h"

#include <algorithm>
#include <array>
#include <filesystem>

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

}  // namespace

bool IsSecret(const std::string& name, const std::string& value) {
  static const std::set<std::string> kWords{"auth", "cookie", "credential", "credentials",
                                            "key",  "pass",   "pat"};
  return !LoginOf(value).empty() ||
         std::ranges::any_of(Split(Lower(name), '_'), [](const std::string& word) {
           return kWords.contains(word) ||
                  std::ranges::any_of(
                      std::array{"apikey", "passphrase", "passwd", "password", "secret", "token"},
                      [&](const char* end) { return word.ends_with(end); });
         });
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
