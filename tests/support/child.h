#pragma once

#include <sys/types.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace autotune::testing {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

// A folder for one test.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path Write(const std::string& name, const std::string& content) const;
  std::string Read(const std::string& name) const;
  bool Has(const std::string& name) const { return std::filesystem::exists(path_ / name); }

 private:
  std::filesystem::path path_;
};

struct Finished {
  int status = -1;  // 128 and the signal, if one ended it.
  std::string out;
  std::string err;

  // Throws with stderr if stdout is not exactly one document.
  nlohmann::json Json() const;
};

// A real process, started apart from the code under test.
class Child {
 public:
  Child(const Words& command, const Variables& environment, const std::filesystem::path& directory);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  void Signal(int number) const;
  std::string Errors() const { return streams_.Read("err"); }
  Finished Wait();

 private:
  Folder streams_;
  pid_t pid_ = -1;
};

// Whether the condition comes to hold within a minute.
bool Eventually(const std::function<bool()>& condition);

// One that has what tests/environment.yml lists: AUTOTUNE_TEST_PYTHON, or else python3.
std::string Python();

// "a b" as {"a", "b"}.
Words Spaced(const std::string& line);

}  // namespace autotune::testing
