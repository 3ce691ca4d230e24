// What the SDK's libc++ 15 lacks, with a use of each part of libc++latest.a.
#include <algorithm>
#include <atomic>
#include <cassert>
#include <charconv>
#include <exception>
#include <expected>
#include <format>
#include <functional>
#include <iostream>
#include <memory_resource>
#include <print>
#include <ranges>
#include <source_location>
#include <thread>
#include <vector>

template <class Exception> static bool throws(auto Action) {
  try {
    Action();
  } catch (const Exception &) {
    return true;
  }
  return false;
}

int main() {
  std::pmr::unsynchronized_pool_resource Pool;
  std::pmr::vector<int> Numbers({3, 1, 2}, &Pool);
  std::ranges::sort(Numbers);
  std::println("{}", Numbers | std::views::reverse);

  double Parsed = 0;
  std::string_view Text = "1.25e2";
  std::from_chars(Text.data(), Text.data() + Text.size(), Parsed);
  std::println(std::cout, "{:.1f}", Parsed);
  assert(std::source_location::current().line() == __LINE__);

  std::atomic<int> Step = 0;
  std::jthread Worker([&](const std::stop_token &) {
    Step = 1;
    Step.notify_one();
  });
  Step.wait(0);

  assert(throws<std::bad_expected_access<void>>(
      [] { std::expected<void, int>(std::unexpect).value(); }));
  assert(throws<std::bad_function_call>([] { std::function<void()>()(); }));
  assert(throws<std::format_error>(
      [] { (void)std::vformat("{", std::make_format_args()); }));
  assert(
      throws<int>([] { std::rethrow_exception(std::make_exception_ptr(1)); }));
}
