"""The stand-ins for CUDA's libraries. Internal: programs reach them through `softwarp run`.

Generated C exports each symbol and calls the function of that name in `native/`, or else in
`entries/`. This package
runs in users' own interpreters, so it needs only the standard library.
"""
