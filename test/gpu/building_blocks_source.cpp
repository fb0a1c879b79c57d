// Prints the program that every device of the GPU shape builds once, which is no job's kernel.

#include <iostream>

#include "device/building_blocks.hpp"

int main() { std::cout << yoke::BuildingBlocks::source(); }
