; A constant table of 16 bytes is held in a register.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[LOW:%.+]] = and <16 x i8> {{[^,]+}}, splat (i8 15)
; CHECK-NEXT:  [[INDICES:%.+]] = freeze <16 x i8> [[LOW]]
; CHECK-NEXT:  [[DIGITS:%.+]] = call <16 x i8> @llvm.aarch64.neon.tbl1.v16i8(<16 x i8> <i8 48, {{.*}}, i8 102>, <16 x i8> [[INDICES]])
; CHECK:       store <16 x i8> [[DIGITS]],

target triple = "aarch64-unknown-linux-gnu"

@digits = constant [16 x i8] c"0123456789abcdef"

define void @to_hex(ptr noalias %out, ptr noalias %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %in.at = getelementptr inbounds i8, ptr %in, i64 %i
  %in.val = load i8, ptr %in.at
  %low = and i8 %in.val, 15
  %index = zext i8 %low to i64
  %digit.at = getelementptr inbounds i8, ptr @digits, i64 %index
  %digit = load i8, ptr %digit.at
  %out.at = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %digit, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
