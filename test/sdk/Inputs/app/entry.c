#include "checksum.h"
#include <napi/native_api.h>

static napi_value init(napi_env Env, napi_value Exports) {
  napi_create_int32(Env, checksum(1000), &Exports);
  return Exports;
}

static napi_module Module = {
    .nm_version = 1, .nm_register_func = init, .nm_modname = "entry"};

__attribute__((constructor)) static void registerModule(void) {
  napi_module_register(&Module);
}
