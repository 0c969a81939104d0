#include <QApplication>
#include <QCommandLineParser>
#include <QSettings>
#include <cstdio>

#include "core/export/privacy.h"
#include "core/io/files.h"
#include "core/load/load.h"
#include "core/platform/platform.h"
#include "core/report/render/renderers.h"
#include "core/report/trouble.h"
#include "ui/session/main_window.h"
#include "ui/session/preferences.h"
#include "ui/support/text.h"
#include "ui/system/desktop.h"
#include "ui/theme/theme.h"
#include "ui/timeline/timeline_image.h"

namespace {

using namespace gpuline;

constexpr int kFailureStatus = 1;
constexpr int kUsageStatus = 2;

int refuse(const QString& message, int status) {
  std::fprintf(stderr, "gpuline: %s\n", qUtf8Printable(message));
  return status;
}

int drawPicture(const QCommandLineParser& parser) {
  const QStringList files = parser.positionalArguments();
  const int width = parser.value("width").toInt();
  if (files.isEmpty() || width < 400 || width > 16'000)
    return refuse("--png needs a file to draw, and a width from 400 to 16000.", kUsageStatus);
  try {
    retryingAfterDamage([&] {
      const SessionPtr session =
          forSending(loadSession(ui::toPaths(files)), {.arguments = parser.isSet("with-arguments")});
      const auto timeOf = [&](const char* option, Time otherwise) {
        return parser.isSet(option) ? saturatingAdd(session->origin(), parser.value(option).toLongLong())
                                    : otherwise;
      };
      const TimeSpan span = {timeOf("from-ns", -kTimeLimit), timeOf("to-ns", kTimeLimit)};
      ui::savePng(ui::timelineImage(session, span, ui::titleOfFiles(files), width), parser.value("png"));
      std::fputs(partialWarning(*session, report::kWidthWithoutTerminal).c_str(), stderr);
    });
    std::fprintf(stderr, "Wrote %s\n", quotedPath(ui::toPath(parser.value("png"))).c_str());
  } catch (const std::exception& error) {
    return refuse(error.what(), kFailureStatus);
  }
  return 0;
}

int showWindow(const QStringList& files, const QStringList& before) {
  ui::MainWindow window;
  if (!files.isEmpty()) window.open(files);
  if (!files.isEmpty() && !before.isEmpty()) window.compare(before, files);
  window.show();
  return QApplication::exec();
}

int runApplication(int argc, char** argv) {
  QCommandLineParser parser;
  parser.setApplicationDescription("The window of gpuline.");
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addPositionalArgument("FILE...", "Sessions or traces, opened as one run.");
  parser.addOptions({{"theme", "light or dark.", "THEME"},
                     {"before", "Compare the run with this earlier one.", "FILE"},
                     {"png", "Draw the timeline into this file, and show no window.", "OUT"},
                     {"from-ns", "Where the picture starts, from the start of the run.", "N"},
                     {"to-ns", "Where the picture ends.", "N"},
                     {"with-arguments", "Show the programs' arguments in the picture."},
                     {"width", "The picture's width in pixels.", "N", "1600"}});
  // Read once before Qt starts, since what shows no window must not need a display.
  parser.parse(QStringList(argv, argv + argc));
  ui::prepareDesktop(!parser.isSet("png") && !parser.isSet("help") && !parser.isSet("version"));
  // Qt warns where a batch job has no runtime folder, which drawing does not need.
  if (parser.isSet("png"))
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
      if (type == QtFatalMsg) refuse(message, kFailureStatus);
    });

  const QApplication application(argc, argv);
  QApplication::setOrganizationName("gpuline");
  QApplication::setApplicationName("gpuline");
  QApplication::setDesktopFileName("gpuline");
  QApplication::setApplicationVersion(GPULINE_VERSION);
  parser.process(application);
  const bool picture = parser.isSet("png");
  ui::applyTheme(ui::themeModeNamed(parser.isSet("theme") ? parser.value("theme")
                                    : picture             ? "light"
                                                          : QSettings().value("theme").toString()));
  return picture ? drawPicture(parser) : showWindow(parser.positionalArguments(), parser.values("before"));
}

}  // namespace

int main(int argc, char** argv) { exitProcess(runApplication(argc, argv)); }
