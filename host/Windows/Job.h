//===- Job.h - Ties a process's children to it ------------------*- C++ -*-===//

#ifndef BISHENG_HOST_WINDOWS_JOB_H
#define BISHENG_HOST_WINDOWS_JOB_H

#include <windows.h>

namespace bisheng::host {

/// Only this process has the job's handle, so the job ends when it does.
inline void joinJobThatEndsWithUs() {
  HANDLE Job = CreateJobObjectW(nullptr, nullptr);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION Limits = {};
  Limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(Job, JobObjectExtendedLimitInformation, &Limits,
                          sizeof(Limits));
  AssignProcessToJobObject(Job, GetCurrentProcess());
}

/// Runs \p Line with these as its standard files. Returns false, with the cause
/// in GetLastError(), if it cannot be started.
inline bool runAndWait(const wchar_t *Program, wchar_t *Line,
                       const wchar_t *Folder, HANDLE In, HANDLE Out,
                       HANDLE Errors, DWORD &Status) {
  STARTUPINFOW Start = {};
  Start.cb = sizeof(Start);
  Start.dwFlags = STARTF_USESTDHANDLES;
  Start.hStdInput = In;
  Start.hStdOutput = Out;
  Start.hStdError = Errors;
  PROCESS_INFORMATION Child = {};
  if (!CreateProcessW(Program, Line, nullptr, nullptr, /*bInheritHandles=*/TRUE,
                      0, nullptr, Folder, &Start, &Child))
    return false;
  WaitForSingleObject(Child.hProcess, INFINITE);
  GetExitCodeProcess(Child.hProcess, &Status);
  CloseHandle(Child.hThread);
  CloseHandle(Child.hProcess);
  return true;
}

} // namespace bisheng::host

#endif // BISHENG_HOST_WINDOWS_JOB_H
