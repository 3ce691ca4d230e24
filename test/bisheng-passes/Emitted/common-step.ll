; The commonest step becomes a constant behind a branch. The asm keeps LLVM from undoing that.
;
; RUN: bisheng-opt -passes=bisheng-common-step -S < %s | FileCheck %s

; CHECK:      [[LENGTH:%.+]] = freeze i64 %length
; CHECK:      [[RARE:%.+]] = icmp ne i64 [[LENGTH]], 1
; CHECK-NEXT: br i1 [[RARE]], label %[[OTHERWISE:[^,]+]],
; CHECK:      [[OTHERWISE]]:
; CHECK-NEXT: [[OTHER:%.+]] = call i64 asm "", "=r,0"(i64 %length)
; CHECK:      [[STEP:%.+]] = phi i64 [ 1, %advance ], [ [[OTHER]],
; CHECK-NEXT: %next = getelementptr inbounds i8, ptr %at, i64 [[STEP]]

target triple = "aarch64-unknown-linux-gnu"

@switch.table.scan = private constant [4 x i64] [i64 1, i64 1, i64 3, i64 1]

define ptr @scan(ptr %text) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %text, %entry ], [ %next, %advance ]
  %kind = load i8, ptr %at
  %known = icmp ult i8 %kind, 4
  br i1 %known, label %advance, label %exit
advance:
  %index = zext i8 %kind to i64
  %length.at = getelementptr inbounds i64, ptr @switch.table.scan, i64 %index
  %length = load i64, ptr %length.at
  %next = getelementptr inbounds i8, ptr %at, i64 %length
  br label %loop
exit:
  ret ptr %at
}
