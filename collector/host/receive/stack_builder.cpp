#include "collector/host/receive/stack_builder.h"

#include <algorithm>
#include <cstring>

namespace gpuline::host {
namespace {

bool isCudaOrOurs(std::string_view file) {
  const std::string_view name = file.substr(file.rfind('/') + 1);
  return name.starts_with("libgpuline-inject") || name.starts_with("libcupti") ||
         name.starts_with("libcuda.so") || name.starts_with("libcudart");
}

/// The static runtime, and what nvcc and its headers put between `<<<>>>` and the launch.
bool isCudaPlumbing(std::string_view function) {
  const std::string_view name = function.substr(0, function.find_first_of("<("));
  const std::string_view bare = name.substr(name.rfind(' ') + 1);
  return bare.starts_with("__cuda") || bare.starts_with("libcudart_static") ||
         bare.starts_with("__device_stub__") || bare.starts_with("__wrapper__device_stub_") ||
         (bare.size() > 4 && bare.starts_with("cuda") &&
          std::isupper(static_cast<unsigned char>(bare[4])) != 0);
}

}  // namespace

void StackBuilder::addCode(const wire::Definition& code, std::string_view file) {
  const Code added{code.id + code.domain * wire::Definition::kCodeUnit, code.owner, std::string(file)};
  if (const auto known = code_.find(code.id); known != code_.end() && known->second == added) return;
  // It takes the place of whatever has been unloaded from there.
  std::erase_if(code_,
                [&](const auto& other) { return other.first < added.end && other.second.end > code.id; });
  code_[code.id] = added;
  details_.clear();
  stacks_.clear();
}

const StackBuilder::Code* StackBuilder::codeAt(std::uint64_t address) const {
  const auto after = code_.upper_bound(address);
  return after != code_.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second
                                                                          : nullptr;
}

CallStack StackBuilder::describe(std::string_view addresses) {
  std::vector<std::uint64_t> calls;
  for (; addresses.size() >= sizeof(std::uint64_t); addresses.remove_prefix(sizeof(std::uint64_t))) {
    std::uint64_t address = 0;
    std::memcpy(&address, addresses.data(), sizeof address);
    calls.push_back(address - 1);  // The return address may belong to the next line.
    if (const Code* code = codeAt(calls.back()); code != nullptr && isCudaOrOurs(code->file)) calls.clear();
  }

  CallStack stack;
  for (const std::uint64_t call : calls) {
    const Code* code = codeAt(call);
    const CallStack found = code != nullptr ? symbols_.at(code->file, call - code->loadedAt)
                                            : CallStack{{"??", "generated code"}};
    for (const StackFrame& frame : found) {
      if (stack.empty() && isCudaPlumbing(frame.function)) continue;
      stack.push_back(frame);
      if (frame.function == "main") return stack;
    }
  }
  return stack;
}

const CallStack& StackBuilder::frames(std::string_view addresses) {
  constexpr std::size_t kMostStacks = 1 << 12;
  addresses = addresses.substr(0, wire::Stack::kMostFrames * sizeof(std::uint64_t));
  if (const auto known = stacks_.find(addresses); known != stacks_.end()) return known->second;
  if (stacks_.size() == kMostStacks) stacks_.clear();
  return stacks_.emplace(addresses, describe(addresses)).first->second;
}

DetailId StackBuilder::detail(std::string_view addresses) {
  addresses = addresses.substr(0, wire::Stack::kMostFrames * sizeof(std::uint64_t));
  return details_.get(sink_, addresses, [&] { return attributesOf(describe(addresses)); });
}

}  // namespace gpuline::host
