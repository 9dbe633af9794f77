"""libMIOpen.so.1 through ctypes, with the signatures and values of the tables rather than those of the header.

    miopen.SoftmaxForward(miopen.handle, 1.0, x, x, 0.0, y, y)    # Raises Failure unless it succeeds.

A tensor serves as its descriptor or as its data, a float as a pointer to a float, and a list as an array. A ctypes
value is passed by reference where a pointer is wanted. `OUT` stands for a pointer to one value, which is returned.
Enumerators keep their whole names: `miopen.miopenPoolingMax`, `miopen.MIOPEN_SOFTMAX_LOG`.
"""

import csv
import ctypes
import os
import re
from pathlib import Path

import torch

OUT = object()
TYPES = {
    torch.float32: "miopenFloat",
    torch.float64: "miopenDouble",
    torch.float16: "miopenHalf",
    torch.bfloat16: "miopenBFloat16",
    torch.int8: "miopenInt8",
    torch.int32: "miopenInt32",
    torch.int64: "miopenInt64",
}
SCALARS = {
    "bool": ctypes.c_bool,
    "char": ctypes.c_char,
    "double": ctypes.c_double,
    "float": ctypes.c_float,
    "int": ctypes.c_int,
    "int32_t": ctypes.c_int32,
    "long": ctypes.c_long,
    "size_t": ctypes.c_size_t,
    "uint32_t": ctypes.c_uint32,
    "uint64_t": ctypes.c_uint64,
    "unsigned": ctypes.c_uint,
    "unsigned int": ctypes.c_uint,
    "unsigned long long": ctypes.c_ulonglong,
}


def table(name):
    with (Path(__file__).parents[1] / "tables" / f"{name}.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


ENUMERATORS = table("enums")
SCALARS |= {row["enum"]: ctypes.c_uint for row in ENUMERATORS}
FUNCTIONS = {row["name"]: row for row in table("functions")}


class Failure(Exception):
    """Its text starts with the name of the status, and goes on with the reason."""


def parameter_types(name):
    parameters = re.sub(r" = [^,]*|\bconst\b", "", FUNCTIONS[name]["parameters"]).split(",")
    return [re.sub(r"\s*\*\s*", "*", re.sub(r"\w+\s*$", "", parameter)).strip() for parameter in parameters]


class Descriptor:
    """Of a tensor, for as long as this lives."""

    def __init__(self, tensor):
        self._as_parameter_ = ctypes.c_void_p(miopen.CreateTensorDescriptor(OUT))
        shape = list(tensor.shape) or [1]
        strides = list(tensor.stride()) or [1]
        miopen.SetTensorDescriptorV2(self, getattr(miopen, TYPES[tensor.dtype]), len(shape), shape, strides)

    def __del__(self):
        miopen.library.miopenDestroyTensorDescriptor(self)


def convert(kind, value, kept):
    """The argument for a parameter of the C type `kind`. What must outlive the call goes into `kept`."""
    if isinstance(value, torch.Tensor):
        if kind != "miopenTensorDescriptor_t":
            return ctypes.c_void_p(value.data_ptr())
        value = Descriptor(value)
        kept.append(value)
    if isinstance(value, Descriptor):
        return value._as_parameter_
    if not kind.endswith("*"):
        return SCALARS.get(kind, ctypes.c_void_p)(value) if isinstance(value, int | float | None) else value
    if isinstance(value, list | tuple):
        element = SCALARS.get(kind[:-1], ctypes.c_void_p)
        return (element * len(value))(*(convert(kind[:-1], each, kept) for each in value))
    if isinstance(value, float):
        value = ctypes.c_float(value)
    if isinstance(value, int | None):
        return ctypes.c_void_p(value)
    return value if isinstance(value, bytes | ctypes.Array) else ctypes.byref(value)


class Library:
    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        self.library.miopenGetErrorString.restype = self.library.tenon_last_error.restype = ctypes.c_char_p
        vars(self).update({row["enumerator"]: int(row["value"], 0) for row in ENUMERATORS})
        self.handle = self.Create(OUT)

    def bind(self, name, *arguments):
        """A function of no arguments that makes this call and returns its status, and the values for each `OUT`."""
        kept, outputs, converted = [arguments], [], []
        for kind, value in zip(parameter_types(f"miopen{name}"), arguments, strict=True):
            if value is OUT:
                value = SCALARS.get(kind[:-1], ctypes.c_void_p)()
                outputs.append(value)
            converted.append(convert(kind, value, kept))
        function = getattr(self.library, f"miopen{name}")
        return lambda kept=kept: function(*converted), outputs

    def __getattr__(self, name):
        if f"miopen{name}" not in FUNCTIONS:
            raise AttributeError(name)

        def call(*arguments):
            run, outputs = self.bind(name, *arguments)
            if status := run():
                reason = self.library.tenon_last_error().decode()
                raise Failure(f"{self.library.miopenGetErrorString(status).decode()}: {reason}")
            values = tuple(output.value for output in outputs)
            return values[0] if len(values) == 1 else values

        return call


miopen = Library(os.environ["TENON_MIOPEN"])
