//===- Distributor.cpp - Sends ThinLTO's jobs to other hosts --------------===//
//
//   lld -> distributor | GNU parallel -> ssh -> clang -cc1thinlto
//
// lld lists the jobs that its cache lacks in a JSON file, as LLVM's DTLTO.rst
// describes. We stream them to GNU parallel, which finds each a host and tries
// another if that one fails. Whatever has no sound answer at the end is done
// here, so that no trouble with a host can fail a link.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/Remote/Distributor.h"
#include "bisheng-passes/Support/Archive.h"
#include "bisheng-passes/Support/Files.h"
#include "lld/Common/CommonLinkerContext.h"
#include "lld/bisheng/Hooks.h"
#include "lld/bisheng/Remote/Job.h"
#include "llvm/LTO/LTO.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/WithColor.h"
#include "llvm/bisheng/Pipeline.h"
#include <csignal>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::remote;

/// A host that stops answering is given up after half a minute.
static constexpr const char *DefaultSsh =
    "ssh -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10";

namespace {

/// What the linker leaves for its distributor.
struct Orders {
  LinkFacts Link;
  bool WarningsAreFatal = false;
  unsigned LocalThreads = 1;
  auto fields() { return std::tie(Link, WarningsAreFatal, LocalThreads); }
};

struct Task {
  /// The module, its index, and the modules that it imports from.
  std::vector<std::string> Inputs;
  std::string Output;
  bool IsDone = false;
  bool Failed = false;
  std::string Diagnostics;
  std::string Remarks;
};

class Distributor {
public:
  Error read(StringRef OrdersPath, StringRef JobsPath);
  Error runRemotely(StringRef Hosts);
  Error runTheRest();
  /// Prints the diagnostics in the jobs' order, and returns an exit code.
  int finish() const;

private:
  Expected<Job> load(unsigned Number) const;
  Error accept(const Answer &Result);
  Error sendAll(StringRef Parallel, StringRef Hosts,
                StringRef AnswersPath) const;

  Orders Given;
  std::vector<Task> Tasks;
};

} // namespace

/// A file with no name, which children inherit and no crash leaves behind.
static std::optional<int> OrdersFile;

static std::string ownPath() {
  return sys::fs::getMainExecutable(nullptr, nullptr);
}

static raw_ostream &note() {
  return WithColor::note(errs(), "ld.lld") << "-flto-hosts: ";
}

void remote::useHosts(StringRef Hosts, SmallVectorImpl<const char *> &Args,
                      StringSaver &Saver) {
  OrdersFile = memfd_create("orders", 0);
  auto Add = [&](const Twine &Argument) {
    const char *Saved = Saver.save(Argument).data();
    Args.push_back(Saved);
  };
  Add("--thinlto-distributor=" + ownPath());
  Add("--thinlto-remote-compiler=" + ownPath());
  for (const std::string &Argument :
       {DistributorMode.str(), Hosts.str(), pathOf(*OrdersFile)})
    Add("--thinlto-distributor-arg=" + Argument);
}

void remote::checkConfig(const lto::Config &Config, lto::ThinBackend &Backend) {
  if (!OrdersFile)
    return;
  int File = *OrdersFile;
  Expected<std::string> Link = describeLink(Config);
  if (!Link)
    lld::fatal(toString(Link.takeError()));
  StringRef Obstacle = obstacleIn(Config);
  ThreadPoolStrategy Threads = Backend.getParallelism();
  lto::ThinBackend Chosen =
      Obstacle.empty() ? Backend : lto::createInProcessThinBackend(Threads);
  // LTO makes its back end once it has decided all else.
  auto Start = [=, Link = std::move(*Link)](const lto::Config &Final,
                                            ModuleSummaryIndex &Index,
                                            auto &&...Rest) mutable {
    if (!Obstacle.empty())
      note() << "the jobs run here, as the link asks for " << Obstacle << '\n';
    Orders Left{{Link, pack(pipelineSettings()), localSymbolsIn(Index)},
                lld::errorHandler().fatalWarnings,
                Threads.compute_thread_count()};
    raw_fd_ostream(File, /*shouldClose=*/false) << pack(Left);
    return Chosen(Final, Index, std::forward<decltype(Rest)>(Rest)...);
  };
  Backend = lto::ThinBackend(std::move(Start), Threads);
}

Error Distributor::read(StringRef OrdersPath, StringRef JobsPath) {
  std::string Text;
  if (Error E = readBytes(OrdersPath).moveInto(Text))
    return E;
  Given = unpack<Orders>(Text);
  if (Error E = readBytes(JobsPath).moveInto(Text))
    return E;
  Expected<json::Value> Whole = json::parse(Text);
  if (!Whole)
    return createFileError(JobsPath, Whole.takeError());

  json::Path::Root Problem;
  const json::Array *Jobs =
      Whole->getAsObject() ? Whole->getAsObject()->getArray("jobs") : nullptr;
  for (const json::Value &Entry : Jobs ? *Jobs : json::Array()) {
    Task &Each = Tasks.emplace_back();
    std::vector<std::string> Outputs;
    json::ObjectMapper Fields(Entry, Problem);
    if (!Fields || !Fields.map("inputs", Each.Inputs) ||
        !Fields.map("outputs", Outputs) || Each.Inputs.size() < 2 ||
        Outputs.size() != 1)
      return createFileError(
          JobsPath, createStringError("a job is not as lld 22 writes it"));
    Each.Output = Outputs.front();
  }
  return Error::success();
}

Expected<Job> Distributor::load(unsigned Number) const {
  Job Work{Number, Given.Link, {}, {}};
  for (auto [Position, Path] : enumerate(Tasks[Number].Inputs)) {
    if (Position != 1)
      Work.Modules.push_back({Path, {}});
    if (Error E = readBytes(Path).moveInto(
            Position == 1 ? Work.Index : Work.Modules.back().Bytes))
      return E;
  }
  return Work;
}

Error Distributor::accept(const Answer &Result) {
  Task &Done = Tasks[Result.Number];
  Done.IsDone = true;
  Done.Failed = Result.Failed || (Result.Warned && Given.WarningsAreFatal);
  Done.Diagnostics = Result.Diagnostics;
  Done.Remarks = Result.Remarks;
  return writeBytes(Done.Output, Result.Object);
}

Error Distributor::sendAll(StringRef Parallel, StringRef Hosts,
                           StringRef AnswersPath) const {
  int Pipe[2];
  if (pipe2(Pipe, O_CLOEXEC))
    return errorCodeToError(errnoAsErrorCode());
  // In a variable, no character of the path means anything to a shell.
  setenv("BISHENG_WORKER", ownPath().c_str(), /*replace=*/true);
  setenv("PARALLEL_SSH", DefaultSsh, /*replace=*/false);
  setenv("PARALLEL_SHELL", "/bin/sh", /*replace=*/true);
  std::string Command =
      (R"([ -x "$BISHENG_WORKER" ] || BISHENG_WORKER=clang; exec "$BISHENG_WORKER" )" +
       WorkerMode)
          .str();
  std::string Jobs = pathOf(Pipe[0]);
  sys::ProcessInfo Child = sys::ExecuteNoWait(
      Parallel,
      {"parallel", "--plain", "--pipe", "-N1", "--block", "64M", "--retries",
       utostr(Hosts.count(',') + 1), "--env", "BISHENG_WORKER", "--sshlogin",
       Hosts, Command},
      std::nullopt, {StringRef(Jobs), AnswersPath, std::nullopt});
  close(Pipe[0]);

  std::signal(SIGPIPE, SIG_IGN);
  raw_fd_ostream Stream(Pipe[1], /*shouldClose=*/true);
  for (unsigned Number = 0; Number < Tasks.size() && !Stream.has_error();
       ++Number)
    if (std::optional<Job> Work = expectedToOptional(load(Number)))
      Stream << seal(pack(*Work));
  Stream.close();
  Stream.clear_error();
  if (Child.Pid != sys::ProcessInfo::InvalidPid)
    sys::Wait(Child, std::nullopt);
  return Error::success();
}

Error Distributor::runRemotely(StringRef Hosts) {
  ErrorOr<std::string> Parallel = sys::findProgramByName("parallel");
  if (!Parallel) {
    note() << "GNU parallel is not on PATH\n";
    return Error::success();
  }
  SmallString<128> Answers;
  if (std::error_code Code =
          sys::fs::createTemporaryFile("bisheng-answers", "txt", Answers))
    return createFileError(Answers, Code);
  FileRemover Remover(Answers);
  sys::RemoveFileOnSignal(Answers);
  if (Error E = sendAll(*Parallel, Hosts, Answers))
    return E;

  ErrorOr<std::unique_ptr<MemoryBuffer>> Text = MemoryBuffer::getFile(Answers);
  if (!Text)
    return createFileError(Answers, Text.getError());
  for (line_iterator Line(**Text); !Line.is_at_end(); ++Line) {
    std::optional<std::string> Bytes = unseal(*Line);
    if (!Bytes)
      continue;
    // A failure may be the host's own, so only one here counts.
    auto Result = unpack<Answer>(*Bytes);
    if (!Result.Failed && Result.Number < Tasks.size())
      if (Error E = accept(Result))
        return E;
  }
  return Error::success();
}

Error Distributor::runTheRest() {
  if (size_t Left =
          count_if(Tasks, [](const Task &Each) { return !Each.IsDone; }))
    note() << Left << " of " << Tasks.size()
           << " jobs run here, as no host did them\n";
  std::mutex Guard;
  Error Problems = Error::success();
  DefaultThreadPool Pool(hardware_concurrency(Given.LocalThreads));
  for (unsigned Number = 0; Number < Tasks.size(); ++Number) {
    if (Tasks[Number].IsDone)
      continue;
    Pool.async([&, Number] {
      Expected<Job> Work = load(Number);
      Error E = Work ? accept(run(*Work)) : Work.takeError();
      std::lock_guard Lock(Guard);
      Problems = joinErrors(std::move(Problems), std::move(E));
    });
  }
  Pool.wait();
  return Problems;
}

int Distributor::finish() const {
  for (const Task &Each : Tasks) {
    errs() << Each.Diagnostics;
    outs() << Each.Remarks;
  }
  return any_of(Tasks, [](const Task &Each) { return Each.Failed; });
}

int remote::distribute(ArrayRef<const char *> Arguments) {
  ExitOnError OrExit("ld.lld: error: -flto-hosts: ");
  if (Arguments.size() != 3)
    OrExit(createStringError(DistributorMode + " is for the linker's own use"));
  Distributor Jobs;
  OrExit(Jobs.read(Arguments[1], Arguments[2]));
  OrExit(Jobs.runRemotely(Arguments[0]));
  OrExit(Jobs.runTheRest());
  return Jobs.finish();
}
