; Four prefix sums take two shifted additions. The carry is a third, and does not wait for the
; stored vector.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[X:%.+]] = load <4 x i32>
; CHECK-NEXT:  [[BY1:%.+]] = shufflevector <4 x i32> [[X]], <4 x i32> zeroinitializer, <4 x i32> <i32 4, i32 0, i32 1, i32 2>
; CHECK-NEXT:  [[TWOS:%.+]] = add <4 x i32> [[BY1]], [[X]]
; CHECK-NEXT:  [[BY2:%.+]] = shufflevector <4 x i32> [[TWOS]], <4 x i32> zeroinitializer, <4 x i32> <i32 4, i32 5, i32 0, i32 1>
; CHECK-NEXT:  [[FOURS:%.+]] = add <4 x i32> [[BY2]], [[TWOS]]
; CHECK-NEXT:  [[LAST:%.+]] = shufflevector <4 x i32> [[FOURS]], <4 x i32> poison, <4 x i32> <i32 3, i32 3, i32 3, i32 3>
; CHECK-NEXT:  add <4 x i32> [[CARRY:%[^,]+]], [[LAST]]
; CHECK-NEXT:  [[SUMS:%.+]] = add <4 x i32> [[CARRY]], [[FOURS]]
; CHECK:       store <4 x i32> [[SUMS]],
; CHECK:       extractelement <4 x i32> [[SUMS]], i64 3

target triple = "aarch64-unknown-linux-gnu"

define void @prefix_sum(ptr noalias %out, ptr noalias %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %in.at = getelementptr inbounds i32, ptr %in, i64 %i
  %in.val = load i32, ptr %in.at
  %sum.next = add i32 %sum, %in.val
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum.next, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
