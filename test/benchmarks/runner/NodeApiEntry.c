// A module whose entry point runs a library's driver. JOB is the driver's symbol.
#ifndef JOB
#define JOB job
#endif

int JOB(int, char **);

// NOLINTNEXTLINE(readability-identifier-naming): the name is Node-API's.
void *napi_register_module_v1(void *Count, void *Arguments) {
  return JOB(*(int *)Count, (char **)Arguments) ? 0 : Arguments;
}
