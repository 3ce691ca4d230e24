; A tile of 4 rows by 16 columns stays in registers, and its rows share each load of b. Rows go in
; blocks of 64.
;
; RUN: bisheng-opt -passes=bisheng-nests -S < %s | FileCheck %s

; CHECK:         {{^}}nest.loop:
; CHECK-NEXT:    [[BLOCK:%.+]] = phi i64 [ 0,
; CHECK-NEXT:    [[END:%.+]] = add nsw i64 [[BLOCK]], 63
; CHECK-NEXT:    call i64 @llvm.smin.i64(i64 [[END]], i64 959)
; CHECK-COUNT-4: phi <16 x float> [ zeroinitializer,
; CHECK-COUNT-4: load float
; CHECK:         [[B:%.+]] = load <16 x float>
; CHECK-COUNT-4: fmul <16 x float> {{[^,]+}}, [[B]]
; CHECK-COUNT-4: fadd <16 x float>
; CHECK-COUNT-4: store <16 x float>
; CHECK-NEXT:    add nsw i64 {{[^,]+}}, 4
; CHECK:         add nsw i64 [[BLOCK]], 64

target triple = "aarch64-unknown-linux-gnu"

define void @product(ptr noalias %c, ptr noalias %a, ptr noalias %b) {
entry:
  br label %i.loop
i.loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  br label %j.loop
j.loop:
  %j = phi i64 [ 0, %i.loop ], [ %j.next, %j.latch ]
  br label %k.loop
k.loop:
  %k = phi i64 [ 0, %j.loop ], [ %k.next, %k.loop ]
  %sum = phi float [ 0.0, %j.loop ], [ %sum.next, %k.loop ]
  %a.at = getelementptr inbounds [960 x float], ptr %a, i64 %i, i64 %k
  %b.at = getelementptr inbounds [960 x float], ptr %b, i64 %k, i64 %j
  %a.val = load float, ptr %a.at
  %b.val = load float, ptr %b.at
  %product = fmul float %a.val, %b.val
  %sum.next = fadd float %sum, %product
  %k.next = add nuw nsw i64 %k, 1
  %k.done = icmp eq i64 %k.next, 960
  br i1 %k.done, label %j.latch, label %k.loop
j.latch:
  %c.at = getelementptr inbounds [960 x float], ptr %c, i64 %i, i64 %j
  store float %sum.next, ptr %c.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 960
  br i1 %j.done, label %i.latch, label %j.loop
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 960
  br i1 %i.done, label %exit, label %i.loop
exit:
  ret void
}
