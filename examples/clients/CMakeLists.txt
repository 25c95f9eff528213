# softwarp run -- sh -c 'cmake -B build && cmake --build build && build/saxpy'
cmake_minimum_required(VERSION 3.20)
project(saxpy LANGUAGES CXX CUDA)
add_executable(saxpy saxpy.cu)
