if(NOT WIN32)
  bisheng_add_library(bisheng-host Posix.cpp)
  return()
endif()

bisheng_add_library(bisheng-host Windows/Windows.cpp)
add_executable(bisheng-alias Windows/Alias.cpp)
target_link_libraries(bisheng-alias PRIVATE bisheng-flags)
