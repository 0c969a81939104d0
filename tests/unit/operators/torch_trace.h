#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <ranges>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/json_answer.h"

namespace gpuline::test {

using Shapes = std::vector<std::vector<std::int64_t>>;

/// Writes a trace as PyTorch's profiler does. Times are in microseconds, and the host runs ahead of the GPU.
class TorchTrace {
 public:
  using Json = nlohmann::json;
  using Body = std::function<void()>;

  explicit TorchTrace(std::string gpu = "NVIDIA H100 80GB HBM3") : gpu_(std::move(gpu)) {}

  /// The arguments of an operator whose inputs are contiguous tensors of one type.
  static Json inputs(const Shapes& shapes, const char* type = "c10::BFloat16") {
    Shapes strides = shapes;
    for (auto& steps : strides) {
      std::int64_t step = 1;
      for (auto& size : std::views::reverse(steps)) step *= std::exchange(size, step);
    }
    return {{"Input Dims", shapes},
            {"Input Strides", strides},
            {"Input type", std::vector<std::string>(shapes.size(), type)}};
  }

  void within(const char* category, const std::string& name, const Json& args, const Body& body) {
    const std::int64_t start = host_++;
    body();
    add(category, name, start, ++host_ - start, thread, args);
  }
  void op(const std::string& name, const Json& args, const Body& body = [] {}) {
    within("cpu_op", name, args, body);
  }
  void op(const std::string& name, const Json& args, const std::string& kernel, std::int64_t duration) {
    op(name, args, [&] { launch(kernel, duration); });
  }
  void frame(const std::string& name, const Body& body) {
    within("python_function", name, Json::object(), body);
  }
  /// It ends with a wait for the GPU.
  void step(int number, const Body& body) {
    within("user_annotation", "ProfilerStep#" + std::to_string(number), Json::object(), [&] {
      body();
      within("cuda_runtime", "cudaDeviceSynchronize", {{"correlation", ++correlation_}},
             [&] { host_ = std::max(host_, gpuFree_); });
    });
  }

  /// Work that was launched before the trace began.
  void backlog(const std::string& kernel, std::int64_t duration) {
    add("kernel", kernel, host_, duration, 7,
        {{"correlation", ++correlation_}, {"device", device}, {"stream", 7}});
    gpuFree_ = host_ + duration;
  }
  void pause(std::int64_t duration) { host_ += duration; }
  void launch(const std::string& kernel, std::int64_t duration, Json args = Json::object()) {
    within("cuda_runtime", "cudaLaunchKernel", {{"correlation", ++correlation_}}, [] {});
    gpuFree_ = std::max(gpuFree_, host_);
    args.update({{"correlation", correlation_}, {"device", device}, {"stream", 7}});
    add("kernel", kernel, gpuFree_, duration, 7, args);
    gpuFree_ += duration;
  }

  std::string text() const {
    return Json{
        {"schemaVersion", 1}, {"deviceProperties", {{{"id", 0}, {"name", gpu_}}}}, {"traceEvents", events_}}
        .dump();
  }
  /// Valid while this lasts.
  std::string file() const {
    writeFile(folder_ / "trace.json", text());
    return (folder_ / "trace.json").string();
  }

  int thread = 1;
  int device = 0;

 private:
  void add(const char* category, const std::string& name, std::int64_t start, std::int64_t duration, int row,
           const Json& args) {
    events_.push_back({{"ph", "X"},
                       {"cat", category},
                       {"name", name},
                       {"pid", args.contains("device") ? 0 : 100},
                       {"tid", row},
                       {"ts", start},
                       {"dur", duration},
                       {"args", args.is_null() ? Json::object() : args}});
  }

  std::string gpu_;
  TempDir folder_;
  Json events_ = Json::array();
  std::int64_t host_ = 1000, gpuFree_ = 0, correlation_ = 0;
};

inline nlohmann::json rowNamed(const nlohmann::json& rows, const std::string& name,
                               const char* key = "name") {
  for (const nlohmann::json& row : rows) {
    if (row[key] == name) return row;
  }
  throw std::runtime_error("there is no " + name + " in " + rows.dump());
}

}  // namespace gpuline::test
