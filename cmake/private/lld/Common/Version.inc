// Debian installs Version.h without this file. It would define
// LLD_VERSION_STRING, which no file that we patch uses.
