; Three statements that do the same to neighbours become one, with no shuffle.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[VALUES:%.+]] = load <12 x float>, ptr [[AT:%[^,]+]], align 4
; CHECK-NEXT:  [[SCALED:%.+]] = fmul <12 x float> [[VALUES]], splat (float 5.000000e+00)
; CHECK-NEXT:  store <12 x float> [[SCALED]], ptr [[AT]],

target triple = "aarch64-unknown-linux-gnu"

define void @unrolled_by_threes(ptr noalias %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %first = mul nuw nsw i64 %i, 3
  %a.at = getelementptr inbounds float, ptr %x, i64 %first
  %b.at = getelementptr inbounds float, ptr %a.at, i64 1
  %c.at = getelementptr inbounds float, ptr %a.at, i64 2
  %a = load float, ptr %a.at
  %a.scaled = fmul float %a, 5.0
  store float %a.scaled, ptr %a.at
  %b = load float, ptr %b.at
  %b.scaled = fmul float %b, 5.0
  store float %b.scaled, ptr %b.at
  %c = load float, ptr %c.at
  %c.scaled = fmul float %c, 5.0
  store float %c.scaled, ptr %c.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
