# To a build, OHOS is a Linux.
include(Platform/Linux)
