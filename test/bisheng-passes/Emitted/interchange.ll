; The walk down 1000 columns becomes one along 600 rows. The transformations that would do better
; are off.
;
; RUN: bisheng-opt -passes=bisheng-nests -S < %s | FileCheck %s

; CHECK:      {{^}}nest.loop:
; CHECK-NEXT: [[ROW:%.+]] = phi i64 [ 0,
; CHECK-NEXT: [[START:%.+]] = mul i64 [[ROW]], 4000
; CHECK:      [[COLUMN:%.+]] = phi i64 [ 0,
; CHECK-NEXT: [[OFFSET:%.+]] = mul i64 [[COLUMN]], 4
; CHECK-NEXT: add i64 [[START]], [[OFFSET]]
; CHECK:      store float
; CHECK-NEXT: [[RIGHT:%.+]] = add nsw i64 [[COLUMN]], 1
; CHECK-NEXT: icmp sle i64 [[RIGHT]], 999
; CHECK:      [[BELOW:%.+]] = add nsw i64 [[ROW]], 1
; CHECK-NEXT: icmp sle i64 [[BELOW]], 599

target triple = "aarch64-unknown-linux-gnu"

define void @column_walk(ptr noalias %a) "bisheng-off"="outer-vectorize,tile,unroll-and-jam" {
entry:
  br label %c.loop
c.loop:
  %c = phi i64 [ 0, %entry ], [ %c.next, %c.latch ]
  br label %r.loop
r.loop:
  %r = phi i64 [ 0, %c.loop ], [ %r.next, %r.loop ]
  %at = getelementptr inbounds [1000 x float], ptr %a, i64 %r, i64 %c
  %old = load float, ptr %at
  %new = fmul float %old, 3.0
  store float %new, ptr %at
  %r.next = add nuw nsw i64 %r, 1
  %r.done = icmp eq i64 %r.next, 600
  br i1 %r.done, label %c.latch, label %r.loop
c.latch:
  %c.next = add nuw nsw i64 %c, 1
  %c.done = icmp eq i64 %c.next, 1000
  br i1 %c.done, label %exit, label %c.loop
exit:
  ret void
}
