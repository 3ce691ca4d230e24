; musl's tolower flips one bit of a capital, with no call and no table.
;
; RUN: bisheng-opt -passes=bisheng-char-class -S < %s | FileCheck %s

; CHECK:      [[OFFSET:%.+]] = add i32 %text.val, -65
; CHECK:      [[CAPITAL:%.+]] = icmp ult i32 [[OFFSET]], 26
; CHECK:      [[BIT:%.+]] = select i1 [[CAPITAL]], i32 32, i32 0
; CHECK:      [[LOWER:%.+]] = xor i32 %text.val, [[BIT]]
; CHECK-NEXT: store i32 [[LOWER]], ptr %text.at

target triple = "aarch64-unknown-linux-musl"

declare i32 @tolower(i32) nounwind willreturn memory(read)

define void @lower(ptr %text, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %text.at = getelementptr inbounds i32, ptr %text, i64 %i
  %text.val = load i32, ptr %text.at
  %lower = call i32 @tolower(i32 %text.val)
  store i32 %lower, ptr %text.at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
