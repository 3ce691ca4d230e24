bisheng_add_library(bisheng-commands
  Arguments.cpp
  Builds/Bisect.cpp
  Builds/Builder.cpp
  Builds/Device.cpp
  Builds/Optimize.cpp
  Builds/ProfileFolder.cpp
  Builds/Project.cpp
  Builds/Sampling.cpp
  Doctor.cpp
  Env.cpp
  Files.cpp
  Install.cpp
  Process.cpp
  Propeller/Binary.cpp
  Propeller/Command.cpp
  Propeller/Flow.cpp
  Propeller/Input.cpp
  Propeller/Package.cpp
  Propeller/PerfData.cpp
  Propeller/PerfScript.cpp
  Propeller/Plan.cpp
  Propeller/Samples.cpp
  Propeller/Spe.cpp
  Record.cpp
  Sdk.cpp
  Sign.cpp
  Slot.cpp
  TreePlan.cpp)
target_link_libraries(bisheng-commands PUBLIC
  bisheng-elf-edits bisheng-host bisheng-layout ZLIB::ZLIB
  $<IF:$<BOOL:${BISHENG_LIBRARIES}>,zstd::libzstd_static,zstd::libzstd_shared>)

bisheng_add_executable(bisheng Main.cpp)
target_link_libraries(bisheng PRIVATE bisheng-commands)
set_property(SOURCE Main.cpp PROPERTY
  COMPILE_DEFINITIONS BISHENG_VERSION="${PROJECT_VERSION}")
