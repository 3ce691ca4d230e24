; The map becomes vector code, while the recurrence beside it stays scalar and in order.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[CARRIED:%.+]] = phi i32 [ 1,
; CHECK:       [[X:%.+]] = load [[VECTOR:<[0-9]+ x i32>]]
; CHECK:       [[SQUARE:%.+]] = mul [[VECTOR]] [[X]], [[X]]
; CHECK:       [[MAPPED:%.+]] = add [[VECTOR]] [[SQUARE]], splat (i32 3)
; CHECK:       [[MIXED:%.+]] = xor i32 [[CARRIED]],
; CHECK-NEXT:  [[FIRST:%.+]] = mul i32 [[MIXED]], 33
; CHECK:       store i32 [[FIRST]],
; CHECK:       xor i32 [[FIRST]],
; CHECK:       store [[VECTOR]] [[MAPPED]],
; CHECK-LABEL: {{^}}chunk.leave:

target triple = "aarch64-unknown-linux-gnu"

define void @recurrence_beside_map(ptr noalias %s, ptr noalias %y, ptr noalias %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %product = phi i32 [ 1, %entry ], [ %product.next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %x, i64 %i
  %x.val = load i32, ptr %x.at
  %square = mul i32 %x.val, %x.val
  %mapped = add i32 %square, 3
  %y.at = getelementptr inbounds i32, ptr %y, i64 %i
  store i32 %mapped, ptr %y.at
  %mixed = xor i32 %product, %x.val
  %product.next = mul i32 %mixed, 33
  %s.at = getelementptr inbounds i32, ptr %s, i64 %i
  store i32 %product.next, ptr %s.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
