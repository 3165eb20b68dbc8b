#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/environment.h"

namespace autotune {

// Named like a token, key or password, or holding a URL with a login.
bool IsSecret(const std::string& name, const std::string& value);

// What stands in text for a variable's value: ${NAME}.
std::string SecretMark(const std::string& name);

// The secrets of this process's environment and of `more`.
class Secrets {
 public:
  explicit Secrets(const EnvironmentChanges& more);

  // With marks for their values. One of under eight characters could be any word, and stays.
  std::string Hide(std::string text) const;
  std::vector<std::string> Hide(std::vector<std::string> words) const;
  std::set<std::string> Names() const;

 private:
  struct Secret {
    std::string value;
    std::string name;  // "" for another spelling of one, or a part such as a URL's password.
  };

  std::vector<Secret> secrets_;  // The longest first, as one may hold another.
};

}  // namespace autotune
