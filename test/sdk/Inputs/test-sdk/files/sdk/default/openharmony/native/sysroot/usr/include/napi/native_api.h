// The part of Node-API that a native module needs in order to register itself.
#pragma once

#include <stdint.h>

// NOLINTBEGIN: the names and their C spelling are Node-API's.
#ifdef __cplusplus
extern "C" {
#endif

typedef struct napi_env__ *napi_env;
typedef struct napi_value__ *napi_value;
typedef enum { napi_ok, napi_invalid_arg } napi_status;

typedef struct napi_module {
  int nm_version;
  unsigned nm_flags;
  const char *nm_filename;
  napi_value (*nm_register_func)(napi_env, napi_value);
  const char *nm_modname;
  void *nm_priv;
  void *reserved[4];
} napi_module;

void napi_module_register(napi_module *mod);
napi_status napi_create_int32(napi_env env, int32_t value, napi_value *result);

#ifdef __cplusplus
}
#endif
// NOLINTEND
