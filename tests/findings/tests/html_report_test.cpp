#include "core/report/html_report.h"

#include "core/timeline/svg_picture.h"
#include "tests/findings/tests/sketch.h"

namespace gpuline::test {
namespace {

TEST(HtmlReports, DrawFromOneLayoutWhatAPictureOfItsOwnShows) {
  Sketch sketch;
  for (Time start = kMs; start < 40 * kMs; start += 4 * kMs)
    sketch.kernel("solve", {start, start + kMs}, 7, sketch.launchEnding(start - 5 * kUs));
  const SessionPtr session = sketch.finish();
  for (const TimeSpan span : {TimeSpan::all(), TimeSpan{10 * kMs, 30 * kMs}}) {
    const Scope scope{span};
    const auto analysis = ScopeResults(session, scope, true).analysis();
    const std::string page = htmlReport(session, scope, "Run");
    for (const bool dark : {false, true}) {
      const SvgOptions options{
          .width = 1100, .mostHeight = 700, .dark = dark, .times = {analysis, &analysis->devices}};
      EXPECT_THAT(page, testing::HasSubstr(timelineSvg(session, span, options)));
    }
  }
}

}  // namespace
}  // namespace gpuline::test
