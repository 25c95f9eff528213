"""The small package through which frameworks find their adapters. Nothing else imports it."""

_ENTRY_POINTS = """\
[triton.backends]
softwarp = softwarp_plugins

[torch.backends]
softwarp = softwarp_plugins.pytorch:activate
"""


def plugin_files(bootstrap: str) -> dict[str, str]:
    metadata = "softwarp_plugins-1.dist-info"
    return {
        f"{metadata}/METADATA": "Metadata-Version: 2.1\nName: softwarp-plugins\nVersion: 1\n",
        f"{metadata}/entry_points.txt": _ENTRY_POINTS,
        "softwarp_plugins/__init__.py": bootstrap,
        "softwarp_plugins/compiler.py": "from softwarp.clients.triton_plugin import Compiler\n",
        "softwarp_plugins/driver.py": "from softwarp.clients.triton_plugin import Driver\n",
        "softwarp_plugins/pytorch.py": "from softwarp.clients.pytorch.activation import activate\n",
    }
