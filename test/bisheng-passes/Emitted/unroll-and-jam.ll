; Four rows are added in order, between one load and one store of the sum.
;
; RUN: bisheng-opt -passes=bisheng-nests -S < %s | FileCheck %s

; CHECK:      [[AT:%.+]] = getelementptr inbounds i8, ptr %sum,
; CHECK-NEXT: [[SUM0:%.+]] = load double, ptr [[AT]]
; CHECK-NEXT: [[SUM1:%.+]] = fadd double [[SUM0]],
; CHECK-NEXT: add i64 [[FIRST:%[^,]+]], 8000
; CHECK-NOT:  store
; CHECK:      [[SUM2:%.+]] = fadd double [[SUM1]],
; CHECK-NEXT: add i64 [[FIRST]], 16000
; CHECK:      [[SUM3:%.+]] = fadd double [[SUM2]],
; CHECK-NEXT: add i64 [[FIRST]], 24000
; CHECK:      [[SUM4:%.+]] = fadd double [[SUM3]],
; CHECK-NEXT: store double [[SUM4]], ptr [[AT]]
; CHECK:      [[BELOW:%.+]] = add nsw i64 {{[^,]+}}, 4
; CHECK-NEXT: icmp sle i64 [[BELOW]], 596

target triple = "aarch64-unknown-linux-gnu"

define void @sum_of_rows(ptr noalias %sum, ptr noalias %a) {
entry:
  br label %r.loop
r.loop:
  %r = phi i64 [ 0, %entry ], [ %r.next, %r.latch ]
  br label %c.loop
c.loop:
  %c = phi i64 [ 0, %r.loop ], [ %c.next, %c.loop ]
  %a.at = getelementptr inbounds [1000 x double], ptr %a, i64 %r, i64 %c
  %a.val = load double, ptr %a.at
  %sum.at = getelementptr inbounds double, ptr %sum, i64 %c
  %sum.val = load double, ptr %sum.at
  %more = fadd double %sum.val, %a.val
  store double %more, ptr %sum.at
  %c.next = add nuw nsw i64 %c, 1
  %c.done = icmp eq i64 %c.next, 1000
  br i1 %c.done, label %r.latch, label %c.loop
r.latch:
  %r.next = add nuw nsw i64 %r, 1
  %r.done = icmp eq i64 %r.next, 600
  br i1 %r.done, label %exit, label %r.loop
exit:
  ret void
}
