; One division before the loop finds a multiplier, unless the divisor is zero. That test needs
; -fbisheng-value-guards.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:       icmp ne i32 %divisor, 0
; CHECK:       udiv i64 -1,
; CHECK-LABEL: {{^}}chunk:
; CHECK-NOT:   udiv
; CHECK:       [[PRODUCT:%.+]] = mul <4 x i64>
; CHECK-NEXT:  [[NUDGED:%.+]] = add <4 x i64> [[PRODUCT]],
; CHECK-NEXT:  [[HIGH:%.+]] = lshr <4 x i64> [[NUDGED]], splat (i64 32)
; CHECK-NEXT:  [[NARROW:%.+]] = trunc <4 x i64> [[HIGH]] to <4 x i32>
; CHECK-NEXT:  [[QUOTIENT:%.+]] = lshr <4 x i32> [[NARROW]],
; CHECK:       store <4 x i32> [[QUOTIENT]],

target triple = "aarch64-unknown-linux-gnu"

define void @divide(ptr noalias %out, ptr noalias %in, i32 %divisor, i64 %n) "bisheng-value-guards" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %in.at = getelementptr inbounds i32, ptr %in, i64 %i
  %in.val = load i32, ptr %in.at
  %quotient = udiv i32 %in.val, %divisor
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %quotient, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
