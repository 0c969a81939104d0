#include "ui/kernel/counter_run.h"

#include <QDialog>

#include "core/findings/what_if.h"
#include "core/load/attached_counters.h"
#include "core/load/load.h"
#include "core/model/error.h"
#include "ui/kernel/metric_picker.h"
#include "ui/session/form_checks.h"
#include "ui/session/preferences.h"
#include "ui/session/session_form.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {
namespace {

/// Why a run has no counters, as its own diagnoses tell it.
QString whyNoCounters(const Session& run) {
  QStringList reasons;
  for (const Diagnosis& diagnosis : run.diagnoses()) {
    QString reason = qs(diagnosis.message + " " + diagnosis.advice).remove('`');
    reason.remove(" The timeline is recorded all the same.");
    if (!diagnosis.evidence.empty()) reason += " (" + oneLine(diagnosis.evidence.front()) + ")";
    reasons << reason;
  }
  return reasons.isEmpty() ? "The program ended before that launch of the kernel." : reasons.join('\n');
}

}  // namespace

CounterRun::CounterRun(SessionPtr session, FormValues request)
    : session_(std::move(session)),
      request_(std::move(request)),
      caveats_(makeParagraph({}, "muted")),
      problem_(makeParagraph({}, "problem")),
      status_(makeParagraph()),
      run_(makeButton(
          "Run and measure", [this] { start(); }, "primary")),
      metrics_(makeButton("Choose metrics…",
                          [this] {
                            const auto chosen =
                                pickMetricsToCollect(*this, splitList(request_.text(&RecordSpec::metrics)));
                            if (chosen && !chosen->isEmpty())
                              request_.set(&RecordSpec::metrics, chosen->join(','));
                            showCommand();
                          })),
      edit_(makeButton("Edit the command…", [this] { edit(); })),
      cancel_(makeButton("Cancel", [this] { cancel(); })) {
  request_.set(&RecordSpec::metrics, "analysis");
  request_.set(&RecordSpec::launchCount, "1");
  request_.set(&RecordSpec::sampleCounters, false);
  // These would drop the launch, or write over what the first run wrote.
  for (const QString& key :
       {keyOf(&RecordSpec::keepLast), keyOf(&RecordSpec::devices), QString(form_key::kLegacyLog)})
    request_.fields.remove(key);

  setProperty("role", "card");
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(18, 14, 18, 14);
  column->addWidget(makeLabel("Measure this kernel", "heading"));
  column->addWidget(
      makeParagraph("gpuline will run your whole program again with this command, and read the GPU's "
                    "counters for one launch of "
                    "this kernel. The timeline that you have keeps its timing."));
  command_->setAccessibleName("Command that measures the kernel");
  input_->setAccessibleName("Input for the measured program");
  input_->setPlaceholderText("The program is waiting for input. Type a line, and press Enter");
  connect(input_, &QLineEdit::returnPressed, this, [this] {
    if (capture_) capture_->sendInput(input_->text() + '\n');
    input_->clear();
  });
  progress_->setRange(0, 0);
  progress_->setFixedWidth(140);
  for (QWidget* widget : std::initializer_list<QWidget*>{command_, caveats_, problem_, input_})
    column->addWidget(widget);
  auto* row = new QHBoxLayout;
  for (QWidget* widget : std::initializer_list<QWidget*>{run_, metrics_, edit_, cancel_, progress_})
    row->addWidget(widget);
  row->addWidget(status_, 1);
  column->addLayout(row);
  clock_.callOnTimeout(
      [this] { status_->setText(QString("%1 (%2 s)").arg(stage_).arg(elapsed_.elapsed() / 1000)); });
  settle({});
}

CounterRun::~CounterRun() {
  if (capture_) capture_->stop();
}

void CounterRun::aimAt(const KernelCounters& kernel, std::int64_t skipped) {
  if (running()) return;
  request_.set(&RecordSpec::kernels, qs(patternForName(kernel.launch.symbol.value_or(kernel.name))));
  request_.set(&RecordSpec::launchSkip, skipped > 0 ? QString::number(skipped) : QString());
  showCommand();
}

void CounterRun::showCommand() {
  QStringList problems;
  try {
    if (output_.empty()) output_ = newAttachedFile(*session_);
  } catch (const Error& error) {
    problems << error.what();
  }
  request_.set(&RecordSpec::output, qs(output_.string()));
  command_->compose(
      [line = request_.commandLine()](FactSheet& sheet) { sheet.paragraph(line, FactSheet::Tone::Code); });
  QStringList caveats = request_.caveats;
  if (request_.recordedEnvironment && request_.ticked(form_key::kUseRecordedEnvironment))
    caveats.prepend("The program gets the environment of the recorded run.");
  caveats_->setText(caveats.join(' '));
  caveats_->setVisible(!caveats.isEmpty());
  for (const FormProblem& problem : checkForm(request_)) problems << problem.message;
  run_->setEnabled(problems.isEmpty());
  status_->setText(problems.isEmpty() ? QString() : "Edit the command first. " + problems.join(' '));
}

void CounterRun::edit() {
  QDialog dialog(this);
  dialog.setWindowTitle("Measure the Kernel");
  dialog.resize(window()->size() * 0.9);
  auto* form =
      new SessionForm(request_, "Launching measures the kernel, and attaches its counters to the session.");
  tightColumn(&dialog)->addWidget(form);
  connect(form, &SessionForm::launchRequested, &dialog, [&](const FormValues& edited) {
    request_ = edited;
    dialog.accept();
  });
  const FormValues remembered = lastForm();
  if (dialog.exec() != QDialog::Accepted) return;
  rememberForm(remembered);  // The next new session must not replay its kernels.
  showCommand();
  if (run_->isEnabled()) start();
}

void CounterRun::start() {
  cancelled_ = false;
  capture_ = std::make_unique<LiveCapture>();
  connect(capture_.get(), &LiveCapture::advanced, this,
          [this](const SessionPtr& run) { showProgress(*run); });
  connect(capture_.get(), &LiveCapture::ended, this, &CounterRun::finish, Qt::QueuedConnection);
  for (QWidget* widget : std::initializer_list<QWidget*>{run_, metrics_, edit_, problem_}) widget->hide();
  cancel_->show();
  progress_->show();
  status_->setText(stage_ = "Starting the program");
  elapsed_.start();
  clock_.start(250);
  capture_->start(request_);
  Q_EMIT runningChanged();
}

void CounterRun::cancel() {
  cancelled_ = true;
  stage_ = "Stopping the program. Cancel again to kill it";
  capture_->stop();
}

void CounterRun::showProgress(const Session& run) {
  if (cancelled_) return;
  std::int64_t launches = 0;
  for (const TrackId stream : run.tracksOf(TrackKind::Stream)) launches += run.extent(stream).events;
  stage_ = "The program is running, with " + countText(launches) + " kernels and copies so far";
  input_->setVisible(std::ranges::count(run.diagnoses(), "waiting-for-input", &Diagnosis::code) > 0);
}

void CounterRun::finish(const QString& failure) {
  stage_ = "Reading the counters";
  reading_.restart([this, failure, file = output_](const Progress& progress) -> BackgroundJob::Result {
    std::error_code ignored;
    const SessionPtr run = exists(file, ignored) ? loadSession({file}, progress) : nullptr;
    if (run && !tabulateCounters(*run, {}, progress).kernels.empty()) {
      return [this, run] {
        settle({});
        Q_EMIT measured(run);
      };
    }
    const QString why = failure.isEmpty() && run ? whyNoCounters(*run) : failure;
    std::filesystem::remove(file, ignored);
    return [this, why] {
      settle(cancelled_ ? "Cancelled before the kernel was measured."
                        : "The kernel was not measured. " + why);
    };
  });
}

void CounterRun::settle(const QString& problem) {
  const bool ran = std::exchange(capture_, nullptr) != nullptr;
  clock_.stop();
  problem_->setText(problem);
  problem_->setVisible(!problem.isEmpty());
  for (QWidget* widget : std::initializer_list<QWidget*>{cancel_, progress_, input_}) widget->hide();
  for (QWidget* widget : {run_, metrics_, edit_}) widget->show();
  if (!ran) return;
  output_.clear();
  showCommand();
  Q_EMIT runningChanged();
}

}  // namespace gpuline::ui
