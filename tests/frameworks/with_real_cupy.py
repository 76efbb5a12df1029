"""Runs a module of cases with the real CuPy, on the preloaded stand-in.

CuPy calls the runtime through the table that cuda.bindings exports to Cython modules, which leads
to a copy of the real runtime. So this points the table at the stand-in before CuPy reads it.
"""

import ctypes
import runpy
import sys

from cuda.bindings import cyruntime

process, python = ctypes.CDLL(None), ctypes.pythonapi
python.PyCapsule_SetPointer.argtypes = [ctypes.py_object, ctypes.c_void_p]
for name, capsule in cyruntime.__pyx_capi__.items():
    if hasattr(process, name):
        python.PyCapsule_SetPointer(capsule, ctypes.cast(process[name], ctypes.c_void_p))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
