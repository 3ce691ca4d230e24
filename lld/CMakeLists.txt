bisheng_add_library(bisheng-lld
  ArchiveOrder.cpp
  Attempt.cpp
  FunctionOrder.cpp
  GnuLd.cpp
  Hooks.cpp
  Imports.cpp
  Ipo.cpp
  LinkInputs.cpp
  Linker.cpp
  NativeInputs.cpp
  Objects.cpp
  ProfileRuntime.cpp
  Remote/Distributor.cpp
  Remote/Job.cpp
  Scripts.cpp
  Survey.cpp)
target_link_libraries(bisheng-lld PUBLIC
  bisheng-elf-edits bisheng-llvm lldCOFF lldELF lldMachO lldMinGW lldWasm
  INTERFACE patched-lld)
