# softwarp run -- make && softwarp run -- ./saxpy
saxpy: saxpy.o
	nvcc -arch=sm_89 $^ -o $@

%.o: %.cu
	nvcc -O2 -arch=sm_89 -c $< -o $@
