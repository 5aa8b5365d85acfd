"""The calls that are not simply recorded: questions about a tensor, reads of its contents, devices and autograd."""

import dataclasses
import traceback
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import torch
from torch.utils._device import _device_constructors

from ..errors import TraceError
from .names import op_name
from .symbolic import Number, pinned
from .values import Call, Value

if TYPE_CHECKING:
    from .recorder import Recorder

Handler = Callable[..., Any]
HANDLERS: dict[str, Handler] = {}

_META = torch.device("meta")
_MOST_LISTED = 128


def _handles(names: str) -> Callable[[Handler], Handler]:
    """Names without a dot are Tensor's; a leading dot stands for `torch.`."""

    def register(handler: Handler) -> Handler:
        for name in names.split():
            HANDLERS[name.lstrip(".") if "." in name else f"Tensor.{name}"] = handler
        return handler

    return register


# Sizes


@_handles("shape size")
def _size(recorder: "Recorder", function: Any, tensor: Any, dim: Any = None) -> Any:
    value = recorder.value_of(tensor)
    if dim is None:
        return recorder.shape_of(value)
    dim = pinned(dim)
    if not -len(value.shape) <= dim < len(value.shape):
        return recorder.record("Tensor.size", function, (tensor, dim), {})
    return recorder.shape_of(value)[dim]


@_handles("numel nelement .numel")
def _numel(recorder: "Recorder", function: Any, input: Any) -> Any:
    value = recorder.value_of(input)
    count = value.shape.numel()
    return recorder.arithmetic.number(count, "Tensor.numel", value) if value.varies else count


@_handles("__len__")
def _len(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    value = recorder.value_of(tensor)
    return pinned(recorder.shape_of(value)[0]) if value.shape else function(value.meta)


@_handles("squeeze squeeze_ .squeeze")
def _squeeze(recorder: "Recorder", function: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
    """Python sees ranks as plain numbers, so whether an axis goes is a branch."""
    shape = recorder.shape_of(recorder.value_of(input))
    asked = kwargs.get("dim", args[0] if len(args) == 1 else args or range(len(shape)))
    for axis, size in enumerate(shape):
        if {axis, axis - len(shape)} & set(asked if isinstance(asked, Iterable) else [asked]):
            bool(size == 1)
    return recorder.record(op_name(function), function, (input, *args), kwargs)


@_handles(".sym_max .sym_min")
def _extreme(recorder: "Recorder", function: Any, a: Any, b: Any) -> Any:
    return max(a, b) if function is torch.sym_max else min(a, b)


@_handles(".sym_int .sym_float .sym_not .sym_ite .sym_sum ._assert")
def _as_it_is(recorder: "Recorder", function: Any, *args: Any, **kwargs: Any) -> Any:
    return function(*map(pinned, args), **kwargs)


# What does not depend on sizes


@_handles(
    "dim ndim ndimension dtype layout itemsize element_size is_floating_point is_complex is_signed is_contiguous "
    "is_conj is_neg is_inference is_pinned is_shared is_nested is_mkldnn names has_names data_ptr _version _base "
    "_is_view output_nr .is_floating_point .is_complex .is_conj __dir__"
)
def _ask_twin(recorder: "Recorder", function: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
    return function(recorder.twin_of(tensor), *args, **kwargs)


@_handles("requires_grad is_leaf grad_fn retains_grad is_sparse is_sparse_csr is_quantized __hash__ __repr__")
def _ask_itself(recorder: "Recorder", function: Any, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


@_handles("__format__")
def _format(recorder: "Recorder", function: Any, tensor: Any, spec: str) -> Any:
    return format(0, spec) if spec and not tensor.dim() else repr(tensor)


@_handles(".result_type .can_cast .promote_types")
def _ask_about_dtypes(recorder: "Recorder", function: Any, *args: Any, **kwargs: Any) -> Any:
    return function(*(arg.value if isinstance(arg, Number) else arg for arg in args), **kwargs)


# Devices. The program sees all its tensors where the model is, and never on the meta device.


@_handles("device")
def _device(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    return (recorder.modules.device or torch.device("cpu")) if tensor.is_meta else tensor.device


@_handles("is_cpu is_cuda is_mps is_xpu is_xla is_meta")
def _is_on(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    return function.__self__.__name__ == f"is_{_device(recorder, function, tensor).type}"


@_handles("get_device")
def _device_index(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    index = _device(recorder, function, tensor).index
    return -1 if index is None else index


@_handles("type")
def _type(recorder: "Recorder", function: Any, tensor: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if dtype is None:
        return torch.empty(0, dtype=tensor.dtype, device="cpu").type()
    if isinstance(dtype, str):
        dtype = getattr(torch, dtype.rpartition(".")[2])
    return recorder.record("Tensor.to", torch.Tensor.to, (tensor, getattr(dtype, "dtype", dtype)), {})


def keep_off_devices(op: str, call: Call) -> None:
    """Makes each device in the call a torch.device, which execution.py then replaces."""
    if op == "Tensor.to":
        call.args = tuple(_META if at == 1 and type(arg) in (str, int) else arg for at, arg in enumerate(call.args))
    if call.kwargs.get("device") is not None or (not call.operands and _takes_device(op, call)):
        call.kwargs["device"] = _META
    call.kwargs.pop("pin_memory", None)


def _takes_device(op: str, call: Call) -> bool:
    return op == "normal" or call.function in _device_constructors()


def index_entries(index: Any) -> Any:
    """PyTorch still reads a short list that holds a slice, a list or a tensor as a tuple."""
    kinds = (slice, list, tuple, Value, type(None), type(...))
    is_tuple = isinstance(index, list) and len(index) < 32 and any(isinstance(item, kinds) for item in index)
    return index if is_tuple or isinstance(index, tuple) else [index]


# Autograd, and whatever else would change the model. None of it has a say in shapes.


@_handles("cpu cuda xpu pin_memory share_memory_")
@_handles("nn.init.uniform_ nn.init.normal_ nn.init.kaiming_uniform_")
def _same_tensor(recorder: "Recorder", function: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
    return tensor


@_handles("requires_grad_")
def _start_gradients(recorder: "Recorder", function: Any, tensor: Any, requires_grad: bool = True) -> Any:
    """The tensor itself is left as it is."""
    old = recorder.value_of(tensor)
    if requires_grad and old.made_by:
        name = recorder.graph.add("Tensor.requires_grad_", [old])["name"]
        recorder.bind(tensor, dataclasses.replace(old, name=name))
    return tensor


@_handles("backward autograd.backward grad _grad retain_grad record_stream ._assert_async")
def _nothing(recorder: "Recorder", function: Any, *args: Any, **kwargs: Any) -> Any:
    return None


@_handles("register_hook register_post_accumulate_grad_hook")
def _unused_hook(recorder: "Recorder", function: Any, tensor: Any, hook: Any) -> Any:
    return torch.empty(0, device="meta", requires_grad=True).register_hook(hook)


@_handles("autograd.grad")
def _gradients(recorder: "Recorder", function: Any, outputs: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    return tuple(recorder.record("autograd.grad", torch.empty_like, (tensor,), {}) for tensor in inputs)


@_handles("__deepcopy__")
def _copy(recorder: "Recorder", function: Any, tensor: Any, memo: Any) -> Any:
    return recorder.record("Tensor.clone", torch.Tensor.clone, (tensor,), {})


@_handles("data ops.aten.detach")
def _detached(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    if torch.nn.parameter.is_lazy(tensor):
        return torch.empty(0, dtype=tensor.dtype, device="meta")
    recorder.is_hidden = False
    return recorder.record("Tensor.detach", torch.Tensor.detach, (tensor,), {})


@_handles("Tensor.data.__set__")
def _set_data(recorder: "Recorder", function: Any, tensor: Any, data: Any) -> None:
    recorder.bind(tensor, recorder.value_of(data))


# Contents. What follows from constants alone is simply computed. The rest becomes a node, so that the engine can follow
# it or warn that the program depends on data.


def _read(recorder: "Recorder", value: Value) -> tuple[Any, bool]:
    """The contents, and whether they are the same in every run at these sizes."""
    contents, is_certain = recorder.contents.of(value)
    if not is_certain:
        recorder.guesses.append(recorder.graph.place())
    return contents, is_certain


def _element(recorder: "Recorder", item: Any, is_certain: bool, value: Value, *index: int) -> Any:
    if is_certain and not value.varies:
        return item
    number = recorder.arithmetic.number(item, "Tensor.item", value, *index)
    if is_certain and isinstance(number, Number):
        shapes = (recorder.shape_of(given) for given in recorder.inputs)
        number.causes = [size for shape in shapes for size in shape if isinstance(size, Number)]
    return number


@_handles("item ops.aten._local_scalar_dense")
def _item(recorder: "Recorder", function: Any, tensor: Any, as_truth: bool = False) -> Any:
    value = recorder.value_of(tensor)
    if value.shape.numel() != 1:
        return recorder.record("Tensor.item", torch.Tensor.item, (tensor,), {})
    if value.varies and value.shape:
        recorder.arithmetic.named("Tensor.item", (value,))  # it needs one element, even if nothing reads the number
    contents, is_certain = _read(recorder, value)
    item = contents.item()
    if as_truth or isinstance(item, bool):
        truth = bool(item) != (not is_certain and len(recorder.guesses) - 1 in recorder.overruled)
        return bool(_element(recorder, int(truth), is_certain, value))
    number = _element(recorder, item, is_certain, value)
    return pinned(number) if recorder.is_hidden else number


@_handles("__bool__ is_nonzero .is_nonzero")
def _truth(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    return bool(_item(recorder, function, tensor, as_truth=True))


@_handles("__int__ __index__ __float__ __complex__")
def _converted(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    if function.__name__ == "__index__" and (tensor.is_floating_point() or recorder.twin_of(tensor).numel() != 1):
        raise TypeError("only integer tensors of a single element can be converted to an index")
    item = _item(recorder, function, tensor)
    return {"__float__": float, "__complex__": complex}.get(function.__name__, int)(item)


@_handles("tolist")
def _listed(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    value = recorder.value_of(tensor)
    if not value.shape:
        return _item(recorder, function, tensor)
    if len(value.shape) > 1 or value.shape[0] > _MOST_LISTED or tensor.dtype == torch.bool:
        return _exported(recorder, function, tensor)
    recorder.pin([value])
    contents, is_certain = _read(recorder, value)
    return [_element(recorder, item, is_certain, value, index) for index, item in enumerate(contents.tolist())]


@_handles("numpy __array__")
def _exported(recorder: "Recorder", function: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
    value = recorder.value_of(tensor)
    recorder.pin([value])
    contents, is_certain = _read(recorder, value)
    if not is_certain:
        recorder.graph.add(
            "unchecked", [f"Python reads the contents of {value.name}, so the trace holds only for some"]
        )
    elif value.varies:
        recorder.pin(recorder.inputs)
    return function(contents.clone(), *args, **kwargs)


@_handles("untyped_storage")
def _storage(recorder: "Recorder", function: Any, tensor: Any) -> Any:
    """PyTorch would crash on saving a storage that has no data, since it takes the tensor to be on the CPU."""
    if tensor.is_meta and any(frame.f_code.co_name == "_reduce_ex_internal" for frame, _ in traceback.walk_stack(None)):
        place = recorder.graph.place().get("source", "the model")
        raise TraceError(f"{place} saves or pickles a tensor, which has no contents while it is traced")
    return recorder.record("Tensor.untyped_storage", function, (tensor,), {})


@_handles("equal allclose .equal .allclose __contains__")
def _compared(recorder: "Recorder", function: Any, a: Any, b: Any, *args: Any, **kwargs: Any) -> Any:
    name = function.__name__
    if name == "equal" and _size(recorder, None, a) != _size(recorder, None, b):
        return False
    op, summary = "isclose" if name == "allclose" else "eq", "any" if name == "__contains__" else "all"
    each = recorder.record(op, getattr(torch, op), (a, b, *args), kwargs)
    return _truth(recorder, function, recorder.record(summary, getattr(torch, summary), (each,), {}))
