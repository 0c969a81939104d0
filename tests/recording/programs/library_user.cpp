// Loads a library late, as Python does.
//
//   library_user plugin LIBRARY   calls its `work`
//   library_user nccl LIBRARY     makes NCCL calls, which begin their ranges and fail without a communicator

#include <dlfcn.h>

#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  void* library = argc == 3 ? dlopen(argv[2], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (library == nullptr) {
    std::fprintf(stderr, "ImportError: %s\n", dlerror());
    return 1;
  }
  const auto call = [&]<typename... Arguments>(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
  };
  if (std::string_view(argv[1]) == "plugin") return call("work");

  constexpr int kFloat = 7;
  constexpr int kMaximum = 2;
  void* const none = nullptr;
  for (int i = 0; i < 3; ++i)
    call("ncclAllReduce", none, none, std::size_t{1000}, kFloat, kMaximum, none, none);
  call("ncclGroupStart");
  call("ncclGroupEnd");
}
