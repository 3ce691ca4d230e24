; Sixteen outputs go through the inner loop together, each adding in the source's order. The
; source's nest runs if out - in is from -4095 to 4491.
;
; RUN: bisheng-opt -passes=bisheng-nests -S < %s | FileCheck %s

; CHECK:      [[GAP:%.+]] = sub i64
; CHECK-NEXT: [[SHIFTED:%.+]] = sub i64 [[GAP]], -4096
; CHECK-NEXT: [[LESS:%.+]] = sub i64 [[SHIFTED]], 1
; CHECK-NEXT: [[OVERLAP:%.+]] = icmp ult i64 [[LESS]], 8587
; CHECK-NEXT: br i1 [[OVERLAP]], label %nest.source,
; CHECK:      [[SUMS:%.+]] = phi <16 x float> [ zeroinitializer,
; CHECK:      [[IN:%.+]] = load <16 x float>
; CHECK:      [[PRODUCTS:%.+]] = fmul <16 x float> [[IN]],
; CHECK-NEXT: fadd <16 x float> [[SUMS]], [[PRODUCTS]]
; CHECK:      icmp sle i64 {{[^,]+}}, 99
; CHECK:      store <16 x float>
; CHECK:      add nsw i64 {{[^,]+}}, 16

target triple = "aarch64-unknown-linux-gnu"

define void @filter(ptr %out, ptr %in, ptr noalias %weight) {
entry:
  br label %i.loop
i.loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  br label %k.loop
k.loop:
  %k = phi i64 [ 0, %i.loop ], [ %k.next, %k.loop ]
  %sum = phi float [ 0.0, %i.loop ], [ %sum.next, %k.loop ]
  %index = add nuw nsw i64 %i, %k
  %in.at = getelementptr inbounds float, ptr %in, i64 %index
  %in.val = load float, ptr %in.at
  %weight.at = getelementptr inbounds float, ptr %weight, i64 %k
  %weight.val = load float, ptr %weight.at
  %product = fmul float %in.val, %weight.val
  %sum.next = fadd float %sum, %product
  %k.next = add nuw nsw i64 %k, 1
  %k.done = icmp eq i64 %k.next, 100
  br i1 %k.done, label %i.latch, label %k.loop
i.latch:
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %sum.next, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 1024
  br i1 %i.done, label %exit, label %i.loop
exit:
  ret void
}
