#include "ui/session/session_page.h"

#include <QDir>
#include <QRegularExpression>

#include "core/import/settings_file.h"
#include "core/io/files.h"
#include "core/load/load.h"
#include "core/model/capture_windows.h"
#include "core/model/run_facts.h"
#include "core/platform/platform.h"
#include "ui/session/preferences.h"
#include "ui/session/run_again.h"
#include "ui/support/text.h"

namespace gpuline::ui {

namespace {

FormValues requestOf(const LaunchSettings& settings) {
  QStringList variables;
  for (const std::string& variable : settings.environment) variables << qs(variable);
  return {{{form_key::kProgram, qs(settings.program)},
           {form_key::kArguments, qs(settings.arguments)},
           {keyOf(&RecordSpec::directory), qs(settings.directory)},
           {keyOf(&RecordSpec::variables), variables.join('\n')}}};
}

std::optional<RunningRecording> recordingInto(const std::vector<std::filesystem::path>& paths) {
  std::error_code ignored;
  // A file has a journal for as long as it is recorded.
  if (paths.size() != 1 || !exists(journalOf(resolvedPath(paths.front())), ignored)) return std::nullopt;
  for (const RunningRecording& running : findRunningRecordings()) {
    if (equivalent(toPath(running.file), paths.front(), ignored)) return running;
  }
  return std::nullopt;
}

}  // namespace

SessionPage::SessionPage()
    : loading_([this](const QString& message) {
        progressTimer_.stop();
        if (workbench_ != nullptr) Q_EMIT workbench_->workspace().failed(message);
        status_->showFailure("Cannot open " + titleOfFiles(files_), message, "Close");
      }) {
  addWidget(status_);
  setFocusProxy(status_);
  connect(status_, &StatusPage::buttonPressed, this, &SessionPage::pressButton);
  progressTimer_.callOnTimeout([this] { status_->setShare(loading_.share()); });
}

void SessionPage::rememberView() const {
  RecentSession recent = recentSession(files_);
  if (workbench_ == nullptr || !recent.opened.isValid()) return;
  recent.view = workbench_->navigator().saveView();
  recent.label = label().toMap();
  rememberSession(recent);
}

void SessionPage::write(const QString& path, std::function<void(const Progress&)> writer) {
  Workspace& workspace = workbench_->workspace();
  Q_EMIT workspace.noted("Writing " + friendlyPath(path) + "…");
  const auto fail = [this, &workspace](const QString& message) {
    Q_EMIT workspace.failed(message);
    Q_EMIT workFailed();
    Q_EMIT stateChanged();
  };
  saves_.emplace_back(path, fail)
      .second.restart([this, &workspace, path, writer = std::move(writer)](const Progress& progress) {
        writer(progress);
        return [this, &workspace, path] {
          Q_EMIT workspace.noted("Saved " + friendlyPath(path));
          Q_EMIT stateChanged();
        };
      });
  Q_EMIT stateChanged();
}

QStringList SessionPage::filesBeingSaved() const {
  QStringList files;
  for (const auto& [file, job] : saves_) {
    if (job.busy()) files << file;
  }
  return files;
}

void SessionPage::open(const QStringList& files) {
  files_ = files;
  load(true);
}

void SessionPage::load(bool mayAttach) {
  status_->showWork("Opening " + titleOfFiles(files_), "Cancel");
  progressTimer_.start(80);
  loading_.restart([this, mayAttach,
                    paths = toPaths(files_)](const Progress& progress) -> BackgroundJob::Result {
    if (const auto running = mayAttach ? recordingInto(paths) : std::nullopt)
      return [this, running] { attach(*running); };
    try {
      return [this, session = loadSession(paths, progress)] {
        progressTimer_.stop();
        showSession(session);
      };
    } catch (const SettingsFile& file) {
      return [this, request = requestOf(file.settings())] {
        Q_EMIT formRequested(request,
                             "From the Visual Profiler session " + titleOfFiles(files_) +
                                 ", which holds settings and no events. Nothing runs until you launch it.",
                             true);
      };
    }
  });
}

void SessionPage::record(FormValues request) {
  request_ = request;
  request_->set(&RecordSpec::output, QString());
  request_->set(&RecordSpec::resume, QString());
  const QString typed = request.text(&RecordSpec::output);
  files_ = QStringList{typed.isEmpty() ? newSessionPath(request.program())
                                       : QDir::cleanPath(QDir().absoluteFilePath(expandHome(typed)))};
  request.set(&RecordSpec::output, files_.front());
  follow("Starting " + QFileInfo(request.program()).fileName());
  capture_->start(request);
}

void SessionPage::attach(const RunningRecording& running) {
  if (files_.isEmpty()) files_ = QStringList{running.file};
  progressTimer_.stop();
  follow("Catching up with " + titleOfFiles(files_));
  // Until the session is there, only a failure to read it is answered.
  connect(capture_.get(), &LiveCapture::answered, this, [this](const QString& answer) {
    if (workbench_ == nullptr)
      status_->showFailure("Cannot follow " + titleOfFiles(files_), answer, "Stop the program");
  });
  capture_->attach(running.socket);
  Q_EMIT stateChanged();
}

void SessionPage::follow(const QString& title) {
  status_->showWork(title, "Stop the program");
  capture_ = std::make_unique<LiveCapture>();
  connect(capture_.get(), &LiveCapture::advanced, this, &SessionPage::showSession);
  connect(capture_.get(), &LiveCapture::ended, this, &SessionPage::captureEnded);
  connect(capture_.get(), &LiveCapture::moved, this, &SessionPage::followFile);
}

void SessionPage::followFile(const QString& file) {
  RecentSession recent = recentSession(files_);
  forgetSession(files_);
  recent.files = files_ = QStringList{file};
  if (recent.opened.isValid()) rememberSession(recent);
  if (workbench_ != nullptr) workbench_->panels().details().setFiles(files_);
  Q_EMIT filesChanged();
  Q_EMIT stateChanged();
}

void SessionPage::stop() {
  stopping_ = true;
  capture_->stop();
  if (workbench_ != nullptr) workbench_->recordingBar().showStopping();
}

SessionLabel SessionPage::label() const {
  return workbench_ == nullptr ? SessionLabel() : SessionLabel::of(*workbench_->workspace().recorded());
}

bool SessionPage::canRunAgain() const {
  return request_ || (workbench_ != nullptr && !workbench_->workspace().session()->run().command.empty());
}

FormValues SessionPage::request() const {
  if (request_ || !canRunAgain()) return request_.value_or(FormValues());
  const RunInfo& run = workbench_->workspace().session()->run();
  const QVariantMap remembered = recentSession(files_).request;
  // A session with an invocation id has since taken the name of the one that was remembered.
  const bool stale = recordedCommandOf(run).invocation.has_value();
  return remembered.isEmpty() || stale ? formToRepeat(run) : FormValues{remembered};
}

void SessionPage::showSession(const SessionPtr& session) {
  if (workbench_ != nullptr) {
    const bool wasEmpty = workbench_->workspace().session()->eventCount() == 0;
    workbench_->workspace().advance(session);
    if (!session->growing()) rememberView();
    if (!session->growing() || (wasEmpty && session->eventCount() > 0)) Q_EMIT stateChanged();
    return;
  }
  workbench_ = new Workbench(session, files_, this);
  RecentSession recent = recentSession(files_);
  if (recording()) {
    workbench_->setRecording(
        request_ ? RecordingState{.paused = !request_->spec().recordsAtOnce(), .takesTyping = true}
                 : capture_->stateOnAttaching());
    if (stopping_) workbench_->recordingBar().showStopping();
    connect(&workbench_->recordingBar(), &RecordingBar::stopRequested, this, &SessionPage::stop);
    connect(&workbench_->recordingBar(), &RecordingBar::controlRequested, capture_.get(),
            &LiveCapture::control);
    connect(&workbench_->recordingBar(), &RecordingBar::controlRequested, this,
            [this](const QString& command) { savingNow_ = command == qs(capture_window::kSave); });
    connect(capture_.get(), &LiveCapture::answered, this, [this](const QString& answer) {
      stateAnswer_ = savingNow_ ? QString() : answer;
      if (recording() || savingNow_) Q_EMIT workbench_->workspace().noted(answer);
    });
    connect(capture_.get(), &LiveCapture::mishap, &workbench_->workspace(), &Workspace::failed);
    ConsolePanel* console = &workbench_->panels().console();
    connect(console, &ConsolePanel::typed, capture_.get(), &LiveCapture::sendInput);
    connect(console, &ConsolePanel::inputEnded, capture_.get(), &LiveCapture::endInput);
  } else {
    workbench_->navigator().restoreView(recent.view);
    connect(&workbench_->workspace(), &Workspace::failed, this, [this] {
      if (foundDamaged(*workbench_->workspace().recorded())) Q_EMIT reopenRequested();
    });
  }
  recent.opened = QDateTime::currentDateTime();
  recent.label = label().toMap();
  rememberSession(recent);
  connect(&workbench_->workspace(), &Workspace::analysisRequested, this, &SessionPage::analysisRequested);
  connect(workbench_, &Workbench::fixRequested, this, [this](const Fix& fix) {
    FormValues fixed = request();
    fixed.apply(fix);
    Q_EMIT formRequested(fixed, "Changed: " + oneLine(fix.label) + ". Look it over, then launch.", false);
  });
  setCurrentIndex(addWidget(workbench_));
  setFocusProxy(workbench_);
  if (isVisible()) workbench_->setFocus();
  Q_EMIT stateChanged();
}

void SessionPage::captureEnded(const QString& failure) {
  if (workbench_ == nullptr && request_) {
    status_->showFailure("Nothing was recorded", failure, "Back to the form");
  } else if (workbench_ == nullptr) {
    // It ended, or another window took it, before this one had caught up.
    failure.isEmpty() ? load(false)
                      : status_->showFailure("Cannot follow " + titleOfFiles(files_), failure, "Close");
  } else {
    workbench_->setRecording(std::nullopt);
    if (!stateAnswer_.isEmpty() && workbench_->banner().text() == stateAnswer_)
      Q_EMIT workbench_->workspace().noted({});
    if (!failure.isEmpty()) Q_EMIT workbench_->workspace().failed(failure);
    // A remote capture's file comes only at its end, and may hold what the link did not carry.
    const bool mayBeRemote = !request_ || request_->isRemote();
    if (mayBeRemote ? QFileInfo::exists(files_.front()) : !capture_->heardTheEnd()) readFileInstead();
  }
  if (!failure.isEmpty()) {
    offerRemedy(failure);
    Q_EMIT workFailed();
  }
  Q_EMIT stateChanged();
}

void SessionPage::offerRemedy(const QString& failure) {
  const std::optional<Fix>& fix = capture_->remedy();
  if (!fix || !canRunAgain()) return;
  request_ = request();
  request_->apply(*fix);
  const bool resumes = fix->setting == Fix::Setting::Resume;
  const QString host = request_->text(&RecordSpec::host);
  const QString label = resumes ? "Pick it up again…" : "Copy gpuline there…";
  remedy_ = resumes ? "This fetches the recording that was left on " + host + ". It does not start a program."
                    : "Launching will first copy gpuline, without its window, to " + host + ".";
  if (workbench_ == nullptr) {
    status_->showFailure("Nothing was recorded", failure, label);
  } else {
    workbench_->banner().offer(label, [this] { Q_EMIT formRequested(*request_, remedy_, false); });
  }
}

void SessionPage::readFileInstead() {
  loading_.restart([this, paths = toPaths(files_)](const Progress& progress) {
    return [this, session = loadSession(paths, progress)] {
      showSession(session);
      if (session->growing())
        Q_EMIT workbench_->workspace().failed(
            "This window fell behind the recording, which goes on without it. Open it from the start page to "
            "catch up.");
    };
  });
}

void SessionPage::pressButton() {
  if (recording()) {
    stop();
  } else if (request_) {
    Q_EMIT formRequested(*request_, remedy_, true);
  } else {
    loading_.cancel();
    Q_EMIT closeRequested();
  }
}

}  // namespace gpuline::ui
