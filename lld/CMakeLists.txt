bisheng_add_library(bisheng-lld
  ElfEdits.cpp
  FunctionOrder.cpp
  LinkInputs.cpp
  Linker.cpp
  ProfileRuntime.cpp
  Scripts.cpp
  Wraps.cpp)
target_link_libraries(bisheng-lld PUBLIC
  bisheng-llvm lldCOFF lldELF lldMachO lldMinGW lldWasm)
bisheng_wrap_symbols(bisheng-lld Wraps.cpp)
