#pragma once

#include <string>

namespace saddlefield::device {

/// A CUDA library opened when it is first needed, so that the program starts without it. It stays
/// loaded.
class SharedLibrary {
 public:
  /// Looks where the loader does, then in the toolkit of the build. Throws Error, naming `title`.
  SharedLibrary(const std::string& file, const std::string& title);

  /// The function called `name`, whose type is Function.
  template <class Function>
  Function* get(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_;
};

}  // namespace saddlefield::device

/// Calls a function that the library's header declares.
#define SF_CALL(library, name, ...) (library).get<decltype(name)>(#name)(__VA_ARGS__)
