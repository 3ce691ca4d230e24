; A stride of one gets plain vector loads. Any other gets a loop that loads lane by lane.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:       icmp eq i64 %stride, 1
; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[VALUES:%.+]] = load [[VECTOR:<[0-9]+ x float>]]
; CHECK-NEXT:  fmul [[VECTOR]] [[VALUES]],
; CHECK-LABEL: {{^}}segment.other:
; CHECK:       [[STEP:%.+]] = mul i64 %stride, 4
; CHECK:       getelementptr i8, ptr {{[^,]+}}, i64 [[STEP]]
; CHECK-NEXT:  [[SECOND:%.+]] = load float
; CHECK:       insertelement [[FEWER:<[0-9]+ x float>]] {{[^,]+}}, float [[SECOND]], i64 1
; CHECK:       fmul [[FEWER]]

target triple = "aarch64-unknown-linux-gnu"

define void @strided(ptr noalias %out, ptr noalias %in, i64 %stride, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %index = mul nsw i64 %i, %stride
  %in.at = getelementptr inbounds float, ptr %in, i64 %index
  %in.val = load float, ptr %in.at
  %scaled = fmul float %in.val, 3.0
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %scaled, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
