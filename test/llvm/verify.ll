; -bisheng-verify stops at bad IR, here an attribute that nothing else looks at.
;
; DEFINE: %{run} = env LLVM_DISABLE_SYMBOLIZATION=1 bisheng-opt -disable-verify -disable-output \
; DEFINE:   -passes='function(bisheng-loops<vectorize;transform>(loop-vectorize))' %s
; RUN: %{run}
; RUN: not --crash %{run} -bisheng-verify 2>&1 | FileCheck %s
; CHECK: bad IR in 'spin' after bisheng-before-vectorizer

define void @spin() "frame-pointer"="sometimes" {
  br label %loop
loop:
  br label %loop
}
