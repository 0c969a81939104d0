#include <gmock/gmock.h>

#include <cstdlib>

#include "core/load/load.h"
#include "core/model/error.h"
#include "core/platform/cores.h"
#include "tests/support/paths.h"
#include "tests/support/system.h"

namespace gpuline {
namespace {

/// It fails on one report as soon as it is at work on the other, which it finishes only if nobody ends it.
constexpr std::string_view kNsysThatStalls = R"sh(#!/bin/sh
here=${0%/*}
waitFor() {
  for _ in $(seq 600); do
    [ -e "$here/$1" ] && return
    sleep 0.05
  done
}
if grep -q endless "$6"; then
  : > "$here/started"
  waitFor nothing
  : > "$here/finished"
else
  waitFor started
fi
exit 1
)sh";

class ParallelLoad : public testing::Test {
 protected:
  ParallelLoad() {
    test::writeFile(folder_ / "nsys", kNsysThatStalls);
    permissions(folder_ / "nsys", std::filesystem::perms::owner_all);
    test::setVariable("PATH", folder_.path().string() + ":" + searchPath_);
    setCoreCount(2);
  }
  ~ParallelLoad() override {
    test::setVariable("PATH", searchPath_);
    setCoreCount(cores_);
  }

  std::filesystem::path reportNamed(const std::string& name) const {
    test::writeFile(folder_ / name, "NVIDIA Tegra Profiler Report " + name);
    return folder_ / name;
  }

  test::TempDir folder_;
  std::string searchPath_ = std::getenv("PATH");
  std::size_t cores_ = coreCount();
};

TEST_F(ParallelLoad, AFatalInputCancelsTheImportsAfterIt) {
  const std::vector inputs = {reportNamed("broken.nsys-rep"), reportNamed("endless.nsys-rep")};
  EXPECT_THAT([&] { loadSession(inputs); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("broken.nsys-rep")));
  EXPECT_TRUE(exists(folder_ / "started"));
  EXPECT_FALSE(exists(folder_ / "finished"));
}

}  // namespace
}  // namespace gpuline
