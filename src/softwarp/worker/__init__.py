"""The process that parses and compiles.

It is apart from the user's process because that may hold another llvmlite, and because LLVM
aborts when it fails. Every answer is a pure function of its request, so the runtime caches them.
"""
