bisheng_add_library(bisheng-lld
  AppLibrary/AppLibrary.cpp
  AppLibrary/Exports.cpp
  AppLibrary/HiddenNames.cpp
  AppLibrary/ThreadLocals.cpp
  ArchiveOrder.cpp
  Attempt.cpp
  ExecutableStack.cpp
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
  Scripts.cpp
  Survey.cpp)
if(WIN32)
  target_sources(bisheng-lld PRIVATE Remote/Unavailable.cpp)
else()
  target_sources(bisheng-lld PRIVATE Remote/Distributor.cpp Remote/Job.cpp)
endif()
target_link_libraries(bisheng-lld PUBLIC
  bisheng-elf-edits bisheng-llvm lldCOFF lldELF lldMachO lldMinGW lldWasm
  INTERFACE patched-lld)
# lld does not install the headers of its symbol table.
file(GLOB symbol_table_users AppLibrary/*.cpp ArchiveOrder.cpp
  ExecutableStack.cpp)
set_property(SOURCE ${symbol_table_users} PROPERTY
  COMPILE_OPTIONS "-isystem${BISHENG_SOURCE_TREE}/lld")
