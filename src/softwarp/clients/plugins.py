"""The small package through which frameworks find their adapters. Nothing else imports it."""

_ENTRY_POINTS = """\
[triton.backends]
softwarp = softwarp_plugins

[torch.backends]
softwarp = softwarp_plugins.pytorch:activate

[jax_plugins]
softwarp = softwarp_plugins.jax
"""
_BEFORE_CUPY = """\
import os, softwarp_plugins
from softwarp.clients.cupy.redirection import redirect
redirect(os.path.dirname(__path__[0]))
"""


def plugin_files(bootstrap: str) -> dict[str, str]:
    metadata = "softwarp_plugins-1.dist-info"
    return {
        f"{metadata}/METADATA": "Metadata-Version: 2.1\nName: softwarp-plugins\nVersion: 1\n",
        f"{metadata}/entry_points.txt": _ENTRY_POINTS,
        "softwarp_plugins/__init__.py": bootstrap,
        "softwarp_plugins/compiler.py": "from softwarp.clients.triton_plugin import Compiler\n",
        "softwarp_plugins/driver.py": "from softwarp.clients.triton_plugin import Driver\n",
        "cupy_backends/__init__.py": _BEFORE_CUPY,
        "softwarp_plugins/jax.py": "from softwarp.clients.jax import initialize\n",
        "softwarp_plugins/pytorch.py": "from softwarp.clients.pytorch.activation import activate\n",
    }
