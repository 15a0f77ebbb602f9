# SPDX-License-Identifier: MIT
"""Launches a kernel through ctypes, with and without the GIL: launch.py CODE_OBJECT"""
import ctypes
import sys
import threading

released = ctypes.CDLL("libamdhip64.so.5")
held = ctypes.PyDLL("libamdhip64.so.5")
module, kernel, memory = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
arguments = (ctypes.c_void_p * 4)(*[ctypes.addressof(memory)] * 4)


def launch(hip: ctypes.CDLL) -> None:
    assert hip.hipModuleLaunchKernel(kernel, 64, 1, 1, 16, 16, 1, 0, None, arguments, None) == 0


def without_gil() -> None:
    launch(released)


def größe() -> None:
    launch(held)


def main() -> None:
    assert released.hipMalloc(ctypes.byref(memory), ctypes.c_size_t(1 << 20)) == 0
    assert released.hipModuleLoad(ctypes.byref(module), sys.argv[1].encode()) == 0
    assert released.hipModuleGetFunction(ctypes.byref(kernel), module, b"add") == 0
    list(without_gil() for _ in range(3))
    größe()
    for target in without_gil, größe:
        thread = threading.Thread(target=target)
        thread.start()
        thread.join()
    assert released.hipDeviceSynchronize() == 0


main()
