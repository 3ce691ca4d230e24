bisheng_add_library(bisheng-lld
  ElfEdits.cpp
  Linker.cpp)
target_link_libraries(bisheng-lld PUBLIC
  bisheng-llvm lldCOFF lldELF lldMachO lldMinGW lldWasm)
