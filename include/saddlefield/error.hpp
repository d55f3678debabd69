#pragma once

#include <stdexcept>

namespace saddlefield {

/// Any failure that saddlefield reports. The message names the place, the fault and the remedy.
/// The program exits with status 1 unless a subclass says otherwise.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The experiment, a data file or an argument is wrong. Exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A computation blew up or could not reach its accuracy. Exit status 3.
class NumericalError : public Error {
 public:
  using Error::Error;
};

/// The caller asked to stop, and the work so far was saved. Exit status 130.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace saddlefield
