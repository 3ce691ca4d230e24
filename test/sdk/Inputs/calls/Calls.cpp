// Language features and library templates that call into the C++ runtime.
#include <algorithm>
#include <condition_variable>
#include <exception>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <sstream>
#include <typeinfo>
#include <unordered_map>

struct Base {
  virtual ~Base();
  virtual void pure() = 0;
  virtual void removed() = delete;
};
Base::~Base() = default;
struct alignas(64) Derived : virtual Base {
  void pure() override {}
};

void terminates(void (*Callback)()) noexcept { Callback(); }

const char *language(Base &B, int Count) {
  static std::string Once = typeid(*&B).name();
  thread_local std::string PerThread;
  delete[] new Derived[Count];
  delete &dynamic_cast<Derived &>(B);
  return PerThread.append(Once).c_str();
}

std::string library(std::vector<int> Numbers, const std::string &Name) {
  std::shuffle(Numbers.begin(), Numbers.end(), std::random_device());
  std::sort(Numbers.begin(), Numbers.end());
  std::unordered_map<std::string, std::shared_ptr<int>> Table;
  Table[Name] = std::make_shared<int>(std::async([] { return 1; }).get());
  std::stringstream Text;
  Text << std::ifstream(Name).rdbuf() << 1.5 << Table.size();
  Text >> Numbers.at(0);
  std::cout << Text.str() << '\n';
  if (Name.empty())
    std::rethrow_exception(std::make_exception_ptr(std::bad_function_call()));
  return std::regex_replace(Text.str(), std::regex(Name), "");
}
