; Both nests take a row before either takes the next.
;
; RUN: bisheng-opt -passes=bisheng-nests -S < %s | FileCheck %s

; CHECK:      {{^}}nest.loop:
; CHECK-NEXT: [[ROW:%.+]] = phi i64 [ 0,
; CHECK:      mul i64 [[ROW]], 8000
; CHECK:      [[SCALED:%.+]] = fmul float {{[^,]+}}, 3.000000e+00
; CHECK-NEXT: store float [[SCALED]],
; CHECK:      mul i64 [[ROW]], 8000
; CHECK:      [[SHIFTED:%.+]] = fadd float {{[^,]+}}, 5.000000e+00
; CHECK:      store float [[SHIFTED]],
; CHECK:      [[BELOW:%.+]] = add nsw i64 [[ROW]], 1
; CHECK-NEXT: [[MORE:%.+]] = icmp sle i64 [[BELOW]], 1999
; CHECK-NEXT: br i1 [[MORE]], label %nest.loop,

target triple = "aarch64-unknown-linux-gnu"

define void @scale_and_shift(ptr noalias %a, ptr noalias %b) {
entry:
  br label %r.loop
r.loop:
  %r = phi i64 [ 0, %entry ], [ %r.next, %r.latch ]
  br label %c.loop
c.loop:
  %c = phi i64 [ 0, %r.loop ], [ %c.next, %c.loop ]
  %a.at = getelementptr inbounds [2000 x float], ptr %a, i64 %r, i64 %c
  %a.val = load float, ptr %a.at
  %scaled = fmul float %a.val, 3.0
  store float %scaled, ptr %a.at
  %c.next = add nuw nsw i64 %c, 1
  %c.done = icmp eq i64 %c.next, 2000
  br i1 %c.done, label %r.latch, label %c.loop
r.latch:
  %r.next = add nuw nsw i64 %r, 1
  %r.done = icmp eq i64 %r.next, 2000
  br i1 %r.done, label %between, label %r.loop
between:
  br label %s.loop
s.loop:
  %s = phi i64 [ 0, %between ], [ %s.next, %s.latch ]
  br label %d.loop
d.loop:
  %d = phi i64 [ 0, %s.loop ], [ %d.next, %d.loop ]
  %again.at = getelementptr inbounds [2000 x float], ptr %a, i64 %s, i64 %d
  %b.at = getelementptr inbounds [2000 x float], ptr %b, i64 %s, i64 %d
  %again = load float, ptr %again.at
  %shifted = fadd float %again, 5.0
  store float %shifted, ptr %b.at
  %d.next = add nuw nsw i64 %d, 1
  %d.done = icmp eq i64 %d.next, 2000
  br i1 %d.done, label %s.latch, label %d.loop
s.latch:
  %s.next = add nuw nsw i64 %s, 1
  %s.done = icmp eq i64 %s.next, 2000
  br i1 %s.done, label %exit, label %s.loop
exit:
  ret void
}
