bisheng_add_library(bisheng-lld
  ArchiveOrder.cpp
  Attempt.cpp
  ElfEdits.cpp
  FunctionOrder.cpp
  GnuLd.cpp
  Imports.cpp
  Ipo.cpp
  LinkInputs.cpp
  Linker.cpp
  NativeInputs.cpp
  NullAddresses.cpp
  Objects.cpp
  ProfileRuntime.cpp
  Remote/Distributor.cpp
  Remote/Job.cpp
  Scripts.cpp
  Survey.cpp
  Wraps.cpp)
target_link_libraries(bisheng-lld PUBLIC
  bisheng-llvm lldCOFF lldELF lldMachO lldMinGW lldWasm
  INTERFACE patched-lld)
bisheng_wrap_symbols(bisheng-lld Wraps.cpp)
