#include "cli/program.hpp"

int main(int argc, char** argv) { return saddlefield::cli::main(argc, argv); }
