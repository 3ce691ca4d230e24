; A search reads from an aligned address, so that no load crosses a page. The source's loop goes on
; from the first lane that matches.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:      [[ADDRESS:%.+]] = ptrtoint ptr %in to i64
; CHECK-NEXT: trunc i64 [[ADDRESS]] to i4
; CHECK:      [[PAST:%.+]] = udiv i64 {{[^,]+}}, 4
; CHECK-NEXT: [[START:%.+]] = sub i64 0, [[PAST]]
; CHECK:      chunk:
; CHECK-NEXT: phi i64 [ [[START]],
; CHECK:      [[VALUES:%.+]] = load <4 x i32>
; CHECK-NEXT: [[FOUND:%.+]] = icmp eq <4 x i32> [[VALUES]],
; CHECK-NEXT: freeze <4 x i1> [[FOUND]]
; CHECK:      [[MASK:%.+]] = bitcast <4 x i16> {{[^,]+}} to i64
; CHECK:      [[ANY:%.+]] = icmp ne i64 [[MASK]], 0
; CHECK-NEXT: br i1 [[ANY]], label %chunk.leave, label %chunk
; CHECK:      [[BOUNDED:%.+]] = or i64 [[MASK]],
; CHECK-NEXT: call i64 @llvm.cttz.i64(i64 [[BOUNDED]],
; CHECK:      br label %scalar

target triple = "aarch64-unknown-linux-gnu"

define i64 @find(ptr align 4 %in, i32 %key, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %in.at = getelementptr inbounds i32, ptr %in, i64 %i
  %in.val = load i32, ptr %in.at
  %found = icmp eq i32 %in.val, %key
  br i1 %found, label %exit, label %latch
latch:
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  %where = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %where
}
