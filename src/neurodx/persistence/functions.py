"""The functions and number types that a saved model may name. Each only computes."""

import sys
from typing import Any

_BY_MODULE = {
    "sklearn.feature_selection": (
        "chi2 f_classif f_regression r_regression mutual_info_classif mutual_info_regression"
    ),
    "numpy": (
        "log log1p log2 log10 exp expm1 sqrt cbrt square reciprocal absolute sign tanh arcsinh "
        "nan_to_num mean median min max std float32 float64 int32 int64"
    ),
    "scipy.special": "logit expit",
    "builtins": "bool int float",
    "torch": "relu tanh sigmoid float32 float64",
    "torch.nn.functional": "relu leaky_relu elu gelu silu softplus",
}
HARMLESS = [f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split()]


def name_of(value: Any) -> str | None:
    """The path under which it can be imported. A lambda has none."""
    own = f"{getattr(value, '__module__', '')}.{getattr(value, '__qualname__', '')}"
    for path in *HARMLESS, own:
        module, _, name = path.rpartition(".")
        if getattr(sys.modules.get(module), name, None) is value:
            return path
    return None
