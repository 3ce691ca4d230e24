; A small dividend is its own remainder, and only a huge quotient reaches the library.
;
; RUN: bisheng-opt -passes=bisheng-remainder -S < %s | FileCheck %s

; CHECK:      [[X:%.+]] = freeze float %x
; CHECK:      fcmp uge double [[A:%.+]], [[B:%.+]]
; CHECK:      fmul double [[B]], 0x4190000000000000
; CHECK:      [[RATIO:%.+]] = fdiv double [[A]], [[B]]
; CHECK-NEXT: [[WHOLE:%.+]] = fptosi double [[RATIO]] to i32
; CHECK-NEXT: [[QUOTIENT:%.+]] = sitofp i32 [[WHOLE]] to double
; CHECK-NEXT: [[MULTIPLE:%.+]] = fmul double [[QUOTIENT]], [[B]]
; CHECK-NEXT: fsub double [[A]], [[MULTIPLE]]
; CHECK:      call float @llvm.copysign.f32(float %{{.+}}, float [[X]])
; CHECK:      %rest = frem float %x, %y
; CHECK:      [[RESULT:%.+]] = phi float {{.*}}[ [[X]], %entry ]
; CHECK-NEXT: ret float [[RESULT]]

target triple = "aarch64-unknown-linux-gnu"

define float @wrap(float %x, float %y) "target-features"="+neon" {
entry:
  %rest = frem float %x, %y
  ret float %rest
}
