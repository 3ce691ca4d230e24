// libace_napi.z.so: initialises each module as it registers, and prints what
// the module exports.
#include <napi/native_api.h>
#include <stdio.h>
#include <stdlib.h>

void napi_module_register(napi_module *mod) {
  int32_t *Exports = (int32_t *)mod->nm_register_func(NULL, NULL);
  printf("module %s exports %d\n", mod->nm_modname, *Exports);
  free(Exports);
}

napi_status napi_create_int32(napi_env env, int32_t value, napi_value *result) {
  (void)env;
  int32_t *Box = malloc(sizeof value);
  if (!Box)
    return napi_invalid_arg;
  *Box = value;
  *result = (napi_value)Box;
  return napi_ok;
}
