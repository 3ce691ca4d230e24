; Under a test of the step, the fraction leaves the loop and the whole part counts up by one.
;
; RUN: bisheng-opt -passes=bisheng-unit-scale -S < %s | FileCheck %s

; CHECK:      [[FIRST:%.+]] = freeze i32 %first
; CHECK:      [[STEP:%.+]] = freeze i32 %step
; CHECK-NEXT: icmp eq i32 [[STEP]], 16
; CHECK:      [[START:%.+]] = ashr i32 [[FIRST]], 4
; CHECK-NEXT: %phase = and i32 [[FIRST]], 15
; CHECK:      {{^}}loop:
; CHECK:      %whole = phi i32 [ [[START]], %usual ], [ [[NEXT:%.+]], %loop ]
; CHECK-NEXT: [[INDEX:%.+]] = sext i32 %whole to i64
; CHECK-NEXT: getelementptr inbounds i32, ptr %in, i64 [[INDEX]]
; CHECK:      [[NEXT]] = add nsw i32 %whole, 1
; CHECK:      {{^}}loop.copy:
; CHECK:      ashr i32 %at.copy, 4

target triple = "aarch64-unknown-linux-gnu"

define void @scale(ptr %out, ptr %in, ptr %bank, i32 %first, i32 %step, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i32 [ %first, %entry ], [ %at.next, %loop ]
  %index = ashr i32 %at, 4
  %phase = and i32 %at, 15
  %in.at = getelementptr inbounds i32, ptr %in, i32 %index
  %bank.at = getelementptr inbounds i32, ptr %bank, i32 %phase
  %sample = load i32, ptr %in.at
  %tap = load i32, ptr %bank.at
  %product = mul i32 %sample, %tap
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %product, ptr %out.at
  %at.next = add nsw i32 %at, %step
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
