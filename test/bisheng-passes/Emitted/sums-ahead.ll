; Eight rows are multiplied before they are transposed, and each lane adds in order.
;
; RUN: bisheng-opt -passes=bisheng-sums-ahead -S < %s | FileCheck %s

; CHECK:         icmp uge i64 {{[^,]+}}, 24
; CHECK:         [[SUMS0:%.+]] = phi <8 x float> [ zeroinitializer,
; CHECK-COUNT-8: fmul <4 x float>
; CHECK:         [[SUMS1:%.+]] = fadd <8 x float> [[SUMS0]],
; CHECK-NEXT:    [[SUMS2:%.+]] = fadd <8 x float> [[SUMS1]],
; CHECK-NEXT:    [[SUMS3:%.+]] = fadd <8 x float> [[SUMS2]],
; CHECK-NEXT:    fadd <8 x float> [[SUMS3]],
; CHECK-NOT:     reassoc

target triple = "x86_64-unknown-linux-gnu"

define float @sums(ptr %x, ptr %h, i64 %taps, i64 %hop, i64 %count) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %row = phi ptr [ %x, %entry ], [ %row.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %s = phi float [ 0.0, %outer ], [ %s.next, %inner ]
  %x.at = getelementptr float, ptr %row, i64 %j
  %h.at = getelementptr float, ptr %h, i64 %j
  %a = load float, ptr %x.at
  %b = load float, ptr %h.at
  %product = fmul float %a, %b
  %s.next = fadd float %s, %product
  %j.next = add i64 %j, 1
  %summed = icmp eq i64 %j.next, %taps
  br i1 %summed, label %latch, label %inner
latch:
  %row.next = getelementptr float, ptr %row, i64 %hop
  %i.next = add i64 %i, 1
  %done = icmp eq i64 %i.next, %count
  br i1 %done, label %exit, label %outer
exit:
  ret float %s.next
}
