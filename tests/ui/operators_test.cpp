#include <QComboBox>

#include "tests/ui/window_fixture.h"
#include "tests/unit/operators/torch_trace.h"
#include "ui/panels/chart.h"
#include "ui/panels/roofline_plot.h"

namespace gpuline::ui {
namespace {

TEST_F(Window, TheCostliestOperatorLeadsToItsKernelsAndItsPlaceOnTheRoofline) {
  using test::TorchTrace;
  TorchTrace trace;
  trace.frame("nn.Module: Block_0", [&] {
    trace.frame("model/<b>net.py(12): forward", [&] {
      trace.op("aten::relu", TorchTrace::inputs({{4096, 4096}}), "elementwise_kernel", 40);
      trace.op("aten::mm", TorchTrace::inputs({{4096, 4096}, {4096, 4096}}), "nvjet_tst", 278);
    });
  });
  open(trace.file());
  showPanel("Operators");
  auto& table = find<QAbstractItemView>("Operators");
  ASSERT_TRUE(cellReads(table, 0, 0, "aten::mm"));
  EXPECT_TRUE(cellReads(table, 0, 3, "50% compute"));
  EXPECT_TRUE(cellReads(table, 0, 1, "<b>net.py(12): forward"));
  EXPECT_TRUE(shows("Model FLOP utilisation is 43.7%"));

  clickRow(table, 0);
  EXPECT_TRUE(shows("Shapes\nbfloat16[4096, 4096], bfloat16[4096, 4096]"));
  EXPECT_EQ(session().name(views().workspace().selection()->event.name), "nvjet_tst");

  auto& chart = find<Chart>("Roofline of operators");
  QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.pixelOf(rooflinePlace(0.25, 4096.0 * 4096 / 40e-6)));
  EXPECT_TRUE(shows("aten::relu: 419 GFLOP/s at 0.25 FLOP/B"));

  for (int down = 0; down < 2; ++down) QTest::keyClick(&find<QComboBox>("Group by"), Qt::Key_Down);
  EXPECT_TRUE(cellReads(table, 0, 0, "Block"));
  EXPECT_TRUE(cellReads(table, 0, 2, "318 µs"));
}

TEST(RooflineText, ARateThatRoundsUpTakesTheNextUnit) { EXPECT_EQ(flopsText(999.7e9), "1 TFLOP/s"); }

}  // namespace
}  // namespace gpuline::ui
