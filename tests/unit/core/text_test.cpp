#include "core/model/text.h"

#include <sstream>

#include "core/import/common/decimal.h"
#include "core/io/csv_text.h"
#include "core/model/error.h"
#include "core/model/live_feed.h"
#include "core/model/names.h"
#include "core/report/render/text_layout.h"
#include "tests/support/process.h"
#include "tests/unit/core/fixtures.h"

namespace gpuline::test {
namespace {

TEST(Text, UnitsChangeWhereRoundingWouldGiveFourDigits) {
  EXPECT_EQ(formatDuration(999), "999 ns");
  EXPECT_EQ(formatDuration(1250), "1.25 µs");
  EXPECT_EQ(formatDuration(999'600), "1.00 ms");
  EXPECT_EQ(formatDuration(125'000'000'000), "2 min 05 s");
  EXPECT_EQ(formatBytes(1024 * 1024 - 1), "1.00 MiB");
  EXPECT_EQ(formatRate(999.6e6), "1.00 GB/s");
  EXPECT_EQ(formatDecimal(64.7e12, "FLOP/s"), "64.7 TFLOP/s");
  EXPECT_EQ(formatCount(-123456), "-123,456");
}

TEST(Text, NothingPrintableCanDriveATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff é \xc2\x9b"), "a\\x1b[2J\\n\\xff é \\xc2\\x9b");
  EXPECT_EQ(toValidUtf8("\xed\xa0\x80ok"), "\uFFFD\uFFFD\uFFFDok");
}

TEST(Text, ColumnsLineUpByTheWidthOfTheirCharacters) {
  EXPECT_EQ(alignColumns({{"行列", "1"}, {"e\u0301", "2"}, {"abc", "3"}}, {Align::Left, Align::Left}, 0, 0),
            "行列  1\ne\u0301     2\nabc   3\n");
  EXPECT_EQ(elide("行列積和", 8), "行列積和");
  EXPECT_EQ(elide("行列積和", 6), "行列…");
  EXPECT_EQ(elide("ae\u0301cd", 3), "ae\u0301…");
}

TEST(Text, CsvGuardsFormulasAndTheGuardComesOffAgain) {
  EXPECT_EQ(csvText("plain"), "plain");
  EXPECT_EQ(csvText("=1+\"a\""), "\"'=1+\"\"a\"\"\"");
  EXPECT_EQ(csvText("plain", Quotes::Always), "\"plain\"");
  EXPECT_EQ(csvText("x;=1"), "\"x;=1\"");
  EXPECT_EQ(csvText("'@a"), "\"''@a\"");
  EXPECT_EQ(withoutFormulaGuard("''@a"), "'@a");
  EXPECT_EQ(withoutFormulaGuard("'a"), "'a");
}

TEST(Decimal, IsExactAtEpochSize) {
  EXPECT_EQ(parseScaled("1778650000000000.123", 3), 1778650000000000123);
  EXPECT_EQ(parseScaled("37.502999999999986", 3), 37503);
  EXPECT_EQ(parseScaled("1.152000e-06", 9), 1152);
  EXPECT_EQ(parseScaled("-2E+3", 0), -2000);
  for (const char* bad : {"", ".", "1e", "nan", "1,5", "9223372036854775808", "1e400"})
    EXPECT_EQ(parseScaled(bad, 0), std::nullopt) << bad;
}

TEST(Names, KernelsAreShortenedToWhatTellsThemApart) {
  EXPECT_EQ(demangle("_Z9incKernelPfS_ii"), "incKernel(float*, float*, int, int)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(
      shortKernelName("void at::native::(anonymous namespace)::fill<4, at::Functor<float> >(int, float*)"),
      "fill<4, Functor<float>>");
  EXPECT_EQ(shortKernelName("void k<(bool)0, (int)4>(int)"), "k<0, 4>");
  EXPECT_EQ(
      shortKernelName(
          "void each<4, at::root(at::Iter&)::{lambda()#2}::operator()() const::{lambda(float)#1}, int>(int)"),
      "each<4, root::lambda, int>");
  EXPECT_EQ(shortKernelName("void each<pdv(bool, int)::[lambda(int, int) (instance 2)]>(T1)"),
            "each<pdv::lambda#2>");
  EXPECT_EQ(shortKernelName("volta_sgemm_32x128_nn"), "volta_sgemm_32x128_nn");
}

TEST(Names, TheSymbolsOfGpuLibrariesAndFortranAreDemangled) {
  EXPECT_EQ(demangle("_Z1kPDF16b.kd"), "k(std::bfloat16_t*)");
  EXPECT_EQ(demangle("triton_poi_fused_0.kd"), "triton_poi_fused_0");
  EXPECT_EQ(demangle("_Z2000" + std::string(2000, 'k') + "i"), std::string(2000, 'k') + "(int)");
  EXPECT_EQ(demangle("__solver_MOD_advance"), "solver::advance");
  EXPECT_EQ(demangle("_QMsolverPadvance"), "solver::advance");
  for (const char* other : {"__libc_start_main", "__A_MOD_b", "__MOD_", "_Zebra", ".kd"})
    EXPECT_EQ(demangle(other), other);
  EXPECT_EQ(shortKernelName("void lib::entry<int>(int) [clone .kd]"), "entry<int>");
  EXPECT_EQ(shortKernelName("void <unnamed>::reduce<at::<unnamed>::Sum>(T1 *)"), "reduce<Sum>");
}

TEST(Names, ASymbolThatWouldGrowWithoutBoundStaysAsItIs) {
  // Each further argument is a pair of the one before it.
  std::string doubling = "_Z1k1pIiiE";
  for (const char id : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    doubling += std::string("S_IS") + id + "_S" + id + "_E";
  EXPECT_THAT(demangle(doubling.substr(0, 20)), testing::EndsWith("p<p<int, int>, p<int, int> >)"));
  for (const std::string& symbol : {doubling, "_Z1k" + std::string(8000, 'P') + "i"})
    EXPECT_TRUE(demangle(symbol) == symbol);
}

TEST(Names, ApiNamesAgreeWithNvidiasHeaders) {
#ifdef GPULINE_CUDA_FOLDER
  std::filesystem::path folder = GPULINE_CUDA_FOLDER "/include";
  if (!exists(folder / "cupti.h")) folder = GPULINE_CUDA_FOLDER "/extras/CUPTI/include";
  for (const bool runtime : {true, false}) {
    std::istringstream lines(readFile(folder / (runtime ? "cupti_runtime_cbid.h" : "cupti_driver_cbid.h")));
    int compared = 0;
    for (std::string line; std::getline(lines, line);) {
      char name[200];
      unsigned id = 0;
      if (std::sscanf(line.c_str(), " CUPTI_%*[A-Z]_TRACE_CBID_%199[a-zA-Z0-9_] = %u", name, &id) != 2)
        continue;
      const std::string ours = runtime ? runtimeCallName(id) : driverCallName(id);
      if (ours.find(' ') != std::string::npos) continue;  // Newer than our list.
      EXPECT_TRUE(std::string_view(name).starts_with(ours.substr(0, ours.find("_pt"))))
          << name << " is not " << ours;
      ++compared;
    }
    EXPECT_GT(compared, 500);
  }
#else
  GTEST_SKIP() << "built without NVIDIA's headers";
#endif
}

TEST(LiveFeed, FramesSurviveAnyCutOfTheStream) {
  const std::string stream =
      encodeFrame(FeedMessage::Transaction, std::string(300, 'x')) + encodeFrame(FeedMessage::Stop);
  for (std::size_t cut = 0; cut < stream.size(); ++cut) {
    FeedDecoder decoder;
    std::vector<std::size_t> sizes;
    for (const std::string& piece : {stream.substr(0, cut), stream.substr(cut)}) {
      decoder.append(piece);
      while (const auto frame = decoder.next()) sizes.push_back(frame->payload.size());
    }
    ASSERT_THAT(sizes, testing::ElementsAre(300, 0));
  }
  FeedDecoder decoder;
  decoder.append("HTTP/1.1 400");
  EXPECT_THROW(decoder.next(), Error);
}

}  // namespace
}  // namespace gpuline::test
