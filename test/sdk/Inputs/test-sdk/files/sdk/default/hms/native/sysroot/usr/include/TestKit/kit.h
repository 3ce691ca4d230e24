// Stands in for the kits that only HarmonyOS has.
#pragma once

#define TEST_KIT_VERSION 1
