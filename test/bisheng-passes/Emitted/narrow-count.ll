; Lanes of one byte count for at most 255 chunks, and are then added to the wide total.
;
; RUN: bisheng-opt -passes=bisheng-vectorize -S < %s | FileCheck %s

; CHECK:       call i64 @llvm.umin.i64(i64 {{[^,]+}}, i64 8160)
; CHECK-LABEL: {{^}}chunk:
; CHECK:       [[COUNTS:%.+]] = phi <32 x i8> [ zeroinitializer,
; CHECK:       [[ENDS:%.+]] = icmp eq <32 x i8> {{[^,]+}}, splat (i8 10)
; CHECK-NEXT:  [[ONES:%.+]] = zext <32 x i1> [[ENDS]] to <32 x i8>
; CHECK-NEXT:  [[MORE:%.+]] = add <32 x i8> [[COUNTS]], [[ONES]]
; CHECK:       [[WIDE:%.+]] = zext <32 x i8> [[MORE]] to <32 x i16>
; CHECK-NEXT:  [[SUM:%.+]] = call i16 @llvm.vector.reduce.add.v32i16(<32 x i16> [[WIDE]])
; CHECK-NEXT:  zext i16 [[SUM]] to i64

target triple = "aarch64-unknown-linux-gnu"

define i64 @count_lines(ptr %text, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %count = phi i64 [ 0, %entry ], [ %count.next, %loop ]
  %text.at = getelementptr inbounds i8, ptr %text, i64 %i
  %text.val = load i8, ptr %text.at
  %ends = icmp eq i8 %text.val, 10
  %one = zext i1 %ends to i64
  %count.next = add i64 %count, %one
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %count.next
}
