#include "speexdsp_config_types.h"
