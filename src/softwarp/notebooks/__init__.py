"""The extension for IPython and Jupyter: `%load_ext softwarp`, and `%%cuda`."""
