"""The c-torture programs that may fail, because they need something of GCC's."""

_BY_NEED = {
    "nested functions":
        "20000822-1 20010209-1 20010605-1 20030501-1 20040520-1 20061220-1 20090219-1 920415-1 "
        "920428-2 920501-7 920612-2 920721-4 921017-1 921215-1 931002-1 comp-goto-2 "
        "nest-align-1 nest-stdar-1 nestfunc-1 nestfunc-2 nestfunc-3 nestfunc-5 nestfunc-6 "
        "nestfunc-7 pr103405 pr22061-3 pr22061-4 pr24135 pr51447 pr71494",
    "variable-length arrays in structures":
        "20020412-1 20040308-1 20040423-1 20041218-2 20070919-1 align-nest pr41935 pr82210",
    "built-in functions that Clang lacks":
        "pr103052 pr39228 pr47237 pr85331 pr94591 va-arg-pack-1",
    "__builtin_setjmp on AArch64, or one that keeps plain variables":
        "built-in-setjmp pr60003 pr84521",
    "decimal floating point": "pr80692",
    "an initializer for a flexible array member": "pr28865",
    "an array of 2^62 elements": "991014-1",
    "x87 assembly": "990413-2",
    "arithmetic in a wide bit-field's own width": "bitfld-3 bitfld-5 pr32244-1 pr34971",
    "the optimize attribute": "alias-1 pr79043",
    "GCC's own rewriting of fortified printf":
        "fprintf-chk-1 printf-chk-1 vfprintf-chk-1 vprintf-chk-1",
    "GCC's choice of frames, tail calls and inlining":
        "20010122-1 990208-1 frame-address pr17377 pr64242",
    "GCC's result for undefined behaviour": "20031003-1 20101011-1 921202-1 pr79286",
}

NEEDS = {name: need for need, names in _BY_NEED.items() for name in names.split()}
