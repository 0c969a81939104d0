"""As host_work.cpp, with the plants work, sleep, lock, read, gc (a collection), gil (another thread holds
it), worker (the work is done by a forked child) and brief (work between long waits).
It needs nothing but the driver."""

import ctypes
import gc
import json
import os
import sys
import threading
import time

COST = 0.01
lock = threading.Lock()
asked = threading.Semaphore(0)
held = threading.Semaphore(0)
reader, writer = os.pipe()
requests, requester = os.pipe()


def planted_work() -> None:
    end = time.perf_counter() + COST
    while time.perf_counter() < end:
        sum(range(5000))  # plant: work


def planted_sleep() -> None:
    time.sleep(COST)  # plant: sleep


def planted_lock() -> None:
    lock.acquire()  # plant: lock
    lock.release()


def planted_read() -> None:
    os.read(reader, 1)  # plant: read


def planted_gc() -> None:
    gc.collect()  # plant: gc


def planted_gil() -> None:
    os.read(reader, 1)  # plant: gil


def planted_brief() -> None:
    planted_work()


def planted_worker() -> None:
    os.write(requester, b"x")
    os.read(reader, 1)  # plant: worker


def delay(plant: str, turns: int) -> None:
    """Holds the lock or the pipe's byte for the planted time."""
    for _ in range(turns):
        asked.acquire()
        with lock:
            held.release()
            time.sleep(COST)
        if plant == "read":
            os.write(writer, b"x")


def hold_gil(turns: int) -> None:
    """Gets the GIL only when the main thread reads, and keeps it through PyDLL while that read ends."""
    write = ctypes.PyDLL(None).write
    for _ in range(turns):
        asked.acquire()
        write(writer, b"x", 1)
        planted_work()


def fork_worker() -> None:
    if os.fork() != 0:
        return
    os.close(requester)
    while os.read(requests, 1):
        planted_work()
        os.write(writer, b"x")
    os._exit(0)


def main() -> None:
    plant = sys.argv[1] if len(sys.argv) > 1 else "work"
    turns = int(sys.argv[2]) if len(sys.argv) > 2 else 20
    planted = globals()["planted_" + plant]
    gc.disable()
    sys.setswitchinterval(1)
    kept: list[list[int]] = [[] for _ in range(250_000 if plant == "gc" else 0)]
    if plant == "worker":
        fork_worker()
    delayed = plant in ("lock", "read")
    if plant == "gil":
        threading.Thread(target=hold_gil, args=(turns,)).start()
    if delayed:
        threading.Thread(target=delay, args=(plant, turns)).start()

    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    ptx = b".version 7.0\n.target sm_50\n.address_size 64\n"
    ptx += b".visible .entry step(.param .u64 duration_ns) { ret; }\n"
    duration = ctypes.c_uint64(2_000_000)
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(duration))
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuModuleLoadData(ctypes.byref(module), ptx) == 0
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"step") == 0

    total = 0
    for turn in range(turns + 1):
        assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, arguments, None) == 0
        assert cuda.cuCtxSynchronize() == 0
        if turn == turns:
            break
        if delayed:
            asked.release()
            held.acquire()
        if plant == "gil":
            asked.release()
        if plant == "brief":
            time.sleep(20 * COST)
        start = time.perf_counter_ns()
        planted()
        total += time.perf_counter_ns() - start
    kept.clear()
    print(json.dumps({"planted_ns": total}))


main()
