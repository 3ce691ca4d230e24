; Two compares of 16 lanes make the word, and no loop is left.
;
; RUN: bisheng-opt -passes=bisheng-pack-bits -S < %s | FileCheck %s

; CHECK:      [[FIRST:%.+]] = icmp sgt <16 x i8> {{[^,]+}}, zeroinitializer
; CHECK-NEXT: bitcast <16 x i1> [[FIRST]] to i16
; CHECK:      [[AT:%.+]] = getelementptr i8, ptr %in, i32 16
; CHECK-NEXT: [[VALUES:%.+]] = load <16 x i8>, ptr [[AT]]
; CHECK-NEXT: [[SECOND:%.+]] = icmp sgt <16 x i8> [[VALUES]], zeroinitializer
; CHECK-NEXT: [[MASK:%.+]] = bitcast <16 x i1> [[SECOND]] to i16
; CHECK-NEXT: [[WIDE:%.+]] = zext i16 [[MASK]] to i32
; CHECK-NEXT: [[HIGH:%.+]] = shl i32 [[WIDE]], 16
; CHECK-NEXT: [[WORD:%.+]] = or i32 {{[^,]+}}, [[HIGH]]
; CHECK-NEXT: br label %exit
; CHECK:      phi i32 [ [[WORD]], %entry ]

target triple = "x86_64-unknown-linux-gnu"

define i32 @positives(ptr %in) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %word = phi i32 [ 0, %entry ], [ %word.next, %loop ]
  %in.at = getelementptr inbounds i8, ptr %in, i64 %i
  %in.val = load i8, ptr %in.at
  %positive = icmp sgt i8 %in.val, 0
  %flag = zext i1 %positive to i32
  %place = trunc i64 %i to i32
  %bit = shl i32 %flag, %place
  %word.next = or i32 %word, %bit
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, 32
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %word.next
}
