; A condition that is the complement of -1 or -2 is false or true.
;
; RUN: clang -O2 -Xclang -disable-llvm-passes -Wno-override-module %s -o %t
; RUN: %t

@bits = global i8 0
@flag = global i8 0

define i32 @choose(i8 %x, i32 %set, i32 %clear) noinline {
  %bits = or i8 %x, -2
  store i8 %bits, ptr @bits
  %flag = xor i8 %bits, -1
  store i8 %flag, ptr @flag
  %is.set = icmp ne i8 %flag, 0
  %chosen = select i1 %is.set, i32 %set, i32 %clear
  ret i32 %chosen
}

define i32 @main() {
  %status = call i32 @choose(i8 0, i32 0, i32 1)
  ret i32 %status
}
