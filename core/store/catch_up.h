#pragma once

#include <optional>
#include <string>

#include "core/store/part.h"

namespace gpuline {

/// Gives a file that is being written as transactions, a slice at a time, so that its writer need not wait.
/// Rows are put and erased by id. So a Replica that applies these, and every transaction of the writer's from
/// before the first slice on, all in the order in which they were made, equals the file after the last slice.
class CatchUp {
 public:
  /// None after the last. Call it between the writer's commits. Throws Error if the file cannot be read.
  std::optional<std::string> next(Part& file);

 private:
  int table_ = 0;
  std::int64_t lastId_ = -1;
};

}  // namespace gpuline
