#include "Parser.h"
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

static std::atomic<int> ThreadsEnded;

namespace {
struct Tally {
  int Sum = 0;
  ~Tally() { ++ThreadsEnded; }
};
} // namespace

static thread_local Tally ThisThread;

static std::string work(int Count) {
  try {
    for (int I = 1; I <= Count; ++I)
      ThisThread.Sum += parse(std::to_string(I));
    parse("x");
  } catch (const ParseError &Error) {
    return std::to_string(ParseCalls) + " calls, sum " +
           std::to_string(ThisThread.Sum) + ", " + Error.what();
  }
  return "nothing was thrown";
}

extern "C" void runWorkers() {
  std::vector<std::string> Results(2);
  std::mutex Lock;
  auto Work = [&](int Slot, int Count) {
    std::string Result = work(Count);
    std::lock_guard<std::mutex> Guard(Lock);
    Results[Slot] = Result;
  };
  std::thread First(Work, 0, 10), Second(Work, 1, 100);
  First.join();
  Second.join();
  for (const std::string &Result : Results)
    std::puts(Result.c_str());
  std::printf("%d threads ended, %d calls here\n", ThreadsEnded.load(),
              ParseCalls);
}
