bisheng_add_library(bisheng-lld
  Linker.cpp)
target_link_libraries(bisheng-lld PUBLIC
  bisheng-llvm lldCOFF lldELF lldMachO lldMinGW lldWasm)
